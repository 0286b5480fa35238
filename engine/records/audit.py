"""The audit trail: who did what and when, with old and new values. It never holds a result."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import batched
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message, code_of, from_text, to_text
from engine.base.dates import now
from engine.base.text import tidy
from engine.records import seals
from engine.records.db.database import MOST_VARIABLES, Database
from engine.records.db.schema import changes, events, tests
from engine.records.db.upgrade import check_current
from engine.records.entries import Change, Event, FiledTest

ERASED = Message("audit.erased")
EXPORTED = Message("audit.exported")
IMPORTED = Message("audit.imported")
REMOVED = Message("audit.removed_by_restore")
# As releases up to 0.2.1 stored them. The trail is never rewritten.
_EARLIER_WORDS = {
    ERASED.code: "Erased",
    EXPORTED.code: "Exported",
    IMPORTED.code: "Imported",
    REMOVED.code: "A restore removed a test",
}
_LONGEST_REASON = 1000
_MOST_SHOWN = 500


def reason_given(reason: str) -> Change:
    if not 0 < len(tidy(reason)) <= _LONGEST_REASON:
        raise UserError(Message("audit.reason_needed", most=_LONGEST_REASON))
    return Change(Message("audit.field.reason"), "", tidy(reason))


def is_action(action: Message) -> sa.ColumnElement[bool]:
    return events.c.action.in_([action.code, _EARLIER_WORDS[action.code]])


def _bare_code(name: str) -> str:
    """An action or a field's name is stored so, which is short and can be filtered on."""
    assert not (isinstance(name, Message) and name.arguments)
    return code_of(name) or name


def _from_bare_code(stored: str) -> str:
    with suppress(KeyError):
        return Message(stored)
    return stored


def concerning(patient_id: str) -> sa.ColumnElement[bool]:
    return (events.c.patient_id == patient_id) | (events.c.other_patient_id == patient_id)


@dataclass
class Act:
    """One transaction on the records. What it notes is committed with it, or not at all."""

    connection: sa.Connection
    who: str
    station: str
    events: list[dict[str, str | None]] = field(default_factory=list)
    changes: list[dict[str, object]] = field(default_factory=list)

    def note(
        self,
        action: str,
        patient_id: str | None = None,
        changed: Sequence[Change] = (),
        other_patient_id: str | None = None,
        test_id: str | None = None,
    ) -> str:
        event_id = str(uuid.uuid4())
        self.events.append(
            {"id": event_id, "at": now(), "who": self.who, "station": self.station}
            | {"action": _bare_code(action), "test_id": test_id}
            | {"patient_id": patient_id, "other_patient_id": other_patient_id}
        )
        self.changes += [
            {"event_id": event_id, "place": place, "what": _bare_code(change.what)}
            | {"old": to_text(change.old), "new": to_text(change.new)}
            for place, change in enumerate(changed)
        ]
        return event_id


class Audit:
    """Writes and reads the audit trail. Every change of the records goes through `acting`."""

    def __init__(self, database: Database, who: str, station: str) -> None:
        self.database = database
        self.who, self.station = who, station

    @contextmanager
    def acting(self) -> Iterator[Act]:
        with self.database.writing() as connection:
            check_current(connection, self.database.name)
            yield (act := Act(connection, self.who, self.station))
            if act.events:
                seals.append(connection, act.events, act.changes)

    def note_export(self, tests: Iterable[FiledTest], path: Path) -> None:
        """So that an erasure can say where copies went."""
        changed = [Change(Message("audit.field.file"), "", str(path))]
        with self.acting() as act:
            for test in tests:
                act.note(EXPORTED, test.patient.id, changed, None, test.id)

    def exported_paths(self) -> list[Path]:
        """From this station."""
        ours = is_action(EXPORTED) & (events.c.station == self.station)
        query = sa.select(changes.c.new).join(events).where(ours)
        return list({Path(row.new) for row in self.database.rows(query)})

    def history(self, patient_id: str | None) -> list[Event]:
        """Newest first. With None, the latest events that concern no single patient."""
        query = events.select().order_by(events.c.at.desc())
        general = events.c.patient_id.is_(None) | is_action(ERASED) | is_action(REMOVED)
        chosen = query.where(concerning(patient_id) if patient_id else general)
        chosen = chosen.limit(None if patient_id else _MOST_SHOWN)
        changed = defaultdict(list)
        with self.database.reading() as connection:
            rows = connection.execute(chosen).all()
            for ids in batched((row.id for row in rows), MOST_VARIABLES, strict=False):
                theirs = changes.select().where(changes.c.event_id.in_(ids))
                for row in connection.execute(theirs.order_by(changes.c.place)):
                    values = from_text(row.old), from_text(row.new)
                    changed[row.event_id].append(Change(_from_bare_code(row.what), *values))
        return [
            Event(datetime.fromisoformat(r.at), r.who, r.station, action, tuple(changed[r.id]))
            for r, action in ((row, _from_bare_code(row.action)) for row in rows)
        ]

    def last_event_at(self) -> datetime | None:
        ((at,),) = self.database.rows(sa.select(sa.func.max(events.c.at)))
        return at and datetime.fromisoformat(at)


def exports_of(act: Act, patient_id: str) -> list[str]:
    their_tests = sa.select(tests.c.id).where(tests.c.patient_id == patient_id)
    theirs = concerning(patient_id) | events.c.test_id.in_(their_tests)
    query = sa.select(changes.c.new).join(events).where(is_action(EXPORTED), theirs)
    return sorted(set(act.connection.scalars(query)))
