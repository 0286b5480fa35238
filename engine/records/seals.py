"""The audit trail as a hash chain, so that a change shows even where no trigger forbids it.

An event's seal covers its fields, the seal before it, and a digest of its values. That digest is
salted, and an erasure deletes the salt with the values: nobody can test guesses against it.
It is all hashed as it is stored, so the language on screen plays no part.
"""

import hashlib
import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from device.messages import Message
from engine.base.progress import Progress
from engine.records.actions import BACKED_UP, is_action
from engine.records.db.database import MOST_VARIABLES, Database
from engine.records.db.schema import LAST_SEAL, changes, events, patients, state
from engine.records.entries import Verdict

_FIELDS = ("id", "at", "who", "station", "action", "patient_id", "other_patient_id", "test_id")
_AT_ONCE = 5000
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


def last_change(connection: sa.Connection) -> str:
    """The last seal but for those of backups, which must not make each other due."""
    seal = last_seal(connection)
    query = sa.select(events.c.seal, events.c.previous).where(is_action(BACKED_UP))
    before = {row.seal: row.previous for row in connection.execute(query)}
    while seal in before:
        seal = before.pop(seal)
    return seal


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


def _plain(database: Database, query: sa.Select[*tuple[Any, ...]]) -> list[Row]:
    """Dicts are several times as quick to read from as rows."""
    names = query.selected_columns.keys()
    return [dict(zip(names, row, strict=True)) for row in database.rows(query)]


def _parts(database: Database, *columns: Any) -> Iterator[Sequence[Row]]:
    """All events, oldest first. Each part has its own transaction, so that no test must wait."""
    query, at, key = sa.select(*columns).order_by(events.c.at, events.c.id).limit(_AT_ONCE), "", ""
    while part := _plain(
        database, query.where(events.c.at >= at, (events.c.at > at) | (events.c.id > key))
    ):
        yield part
        at, key = part[-1]["at"], part[-1]["id"]


def _fields(event: Row) -> int:
    return hash(tuple(event[name] for name in _FIELDS))


def _found(database: Database, column: sa.Column[str], values: Iterable[str]) -> set[str]:
    parts = batched(values, MOST_VARIABLES, strict=False)
    return {row[0] for p in parts for row in database.rows(sa.select(column).where(column.in_(p)))}


def _altered(database: Database, part: Sequence[Row]) -> Iterator[Row]:
    theirs = changes.select().join(events).where(events.c.at.between(part[0]["at"], part[-1]["at"]))
    by_event = _by_event(sorted(_plain(database, theirs), key=itemgetter("place")))
    for event in (event for event in part if event["seal"]):
        values = by_event[event["id"]]
        if _seal(event) != event["seal"]:
            yield event
        elif _digest(values) != event["digest"]:  # as it should be, where a patient was erased
            whose = {event["patient_id"], event["other_patient_id"]} - {None}
            if values or _found(database, patients.c.id, whose) == whose:
                yield event


def verify(database: Database, witness: Database | None, progress: Progress) -> Verdict:
    """`witness` is a backup of these very records."""
    earlier, found, counts = dict[int, str](), list[str](), Counter[bool]()
    for part in _parts(witness, *(events.c[name] for name in _FIELDS)) if witness else ():
        earlier |= {_fields(event): event["at"][:19] for event in part}
        progress.check()
    with database.reading() as connection:
        total, last = (
            connection.scalar(sa.select(sa.func.count(events.c.id))),
            last_seal(connection),
        )
    progress.begin(Message("audit.verifying"), total or 0)
    in_backup, seals, follows = len(earlier), {hash("")}, dict[str, str]()
    for part in _parts(database, events):
        found += [Message("audit.break.altered", at=e["at"][:19]) for e in _altered(database, part)]
        for event in part:
            earlier.pop(_fields(event), None)
            counts[bool(event["seal"])] += 1
            seals.add(hash(event["seal"]))
            follows.pop(event["seal"], None)
            if event["seal"] and hash(event["previous"]) not in seals:
                follows[event["previous"]] = event["at"][:19]
        progress.advance(len(part))
    lacking = follows.keys() - _found(
        database, events.c.seal, follows
    )  # not just written meanwhile
    found += [Message("audit.break.missing_before", at=follows[seal]) for seal in lacking]
    if hash(last) not in seals:
        found.append(Message("audit.break.last_missing"))
    # Whoever works the seals out anew, or edits events that have none, leaves the backups behind.
    if compared := in_backup - len(earlier):  # with none, it is a backup of other records
        found += [Message("audit.break.unlike_backup", at=at) for at in earlier.values()]
    return Verdict(counts[True], counts[False], compared, sorted(found))


def breaks(database: Database, witness: Database | None = None) -> list[str]:
    """What shows that the trail was changed."""
    return verify(database, witness, Progress()).breaks
