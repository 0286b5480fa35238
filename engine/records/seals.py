"""The audit trail as a hash chain, so that a change shows even where no trigger forbids it.

An event's seal covers its fields, the seal before it, and a digest of its values. That digest is
salted, and an erasure deletes the salt with the values: nobody can test guesses against it.
It is all hashed as it is stored, so the language on screen plays no part.
"""

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from device.messages import Message
from engine.records.db.database import Database
from engine.records.db.schema import LAST_SEAL, changes, events, patients, state

_FIELDS = ("id", "at", "who", "station", "action", "patient_id", "other_patient_id", "test_id")
Row = Mapping[Any, Any]


def _hash(values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def _digest(changed: Sequence[Row]) -> str:
    return _hash([[row[name] for name in ("salt", "what", "old", "new")] for row in changed])


def _seal(event: Row) -> str:
    return _hash([event[name] for name in (*_FIELDS, "previous", "digest")])


def _by_event(changed: Sequence[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in changed:
        found[row["event_id"]].append(row)
    return found


def last_seal(connection: sa.Connection, lock: bool = False) -> str:
    query = sa.select(state.c.value).where(state.c.name == LAST_SEAL)
    return connection.scalar(query.with_for_update() if lock else query) or ""


def append(
    connection: sa.Connection, noted: list[dict[str, Any]], changed: list[dict[str, Any]]
) -> None:
    """Last in its transaction, since stations wait for each other here."""
    seal = last_seal(connection, lock=True)
    for row in changed:
        row["salt"] = None if row["place"] else secrets.token_hex(16)
    by_event = _by_event(changed)
    for event in noted:
        event |= {"previous": seal, "digest": _digest(by_event[event["id"]])}
        seal = event["seal"] = _seal(event)
    for table, rows in ((events, noted), (changes, changed)):
        if rows:
            connection.execute(table.insert(), rows)
    connection.execute(state.update().where(state.c.name == LAST_SEAL).values(value=seal))


def breaks(database: Database, witness: Database | None = None) -> list[str]:
    """What shows that the trail was changed. `witness` is a backup of these very records."""
    plain = sa.select(*(events.c[name] for name in _FIELDS))
    earlier = witness.rows(plain) if witness else []
    with database.reading() as connection:
        noted = connection.execute(events.select()).mappings().all()
        in_order = changes.select().order_by(changes.c.event_id, changes.c.place)
        by_event = _by_event(connection.execute(in_order).mappings().all())
        present = {None, *connection.scalars(sa.select(patients.c.id))}
        last = last_seal(connection)
    seals, found = {"", *(event["seal"] for event in noted)}, list[str]()
    for event in (event for event in noted if event["seal"]):
        values = by_event[event["id"]]
        erased = not values and not {event["patient_id"], event["other_patient_id"]} <= present
        if _seal(event) != event["seal"] or not (erased or _digest(values) == event["digest"]):
            found.append(Message("audit.break.altered", at=event["at"][:19]))
        elif event["previous"] not in seals:
            found.append(Message("audit.break.missing_before", at=event["at"][:19]))
    if last not in seals:
        found.append(Message("audit.break.last_missing"))
    # Whoever works the seals out anew, or edits events that have none, leaves the backups behind.
    now = {tuple(event[name] for name in _FIELDS) for event in noted}
    lost = [row for row in earlier if tuple(row) not in now]
    if len(lost) < len(earlier):  # with nothing in common, it is a backup of other records
        found += [Message("audit.break.unlike_backup", at=row.at[:19]) for row in lost]
    return found
