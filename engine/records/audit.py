"""The audit trail: who did what and when, with old and new values. It never holds a result."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message, to_text
from engine.base.dates import now
from engine.base.text import tidy
from engine.records import seals
from engine.records.actions import (
    BACKED_UP,
    EXPORTED,
    FILE,
    PRINTED,
    REASON,
    concerning,
    is_action,
    stored_forms,
    to_stored,
)
from engine.records.db.database import Database
from engine.records.db.schema import changes, events, patients, tests
from engine.records.db.upgrade import check_current
from engine.records.entries import Change, Event, FiledTest, Occasion, TrailFilter
from engine.records.trail import Trail

_LONGEST_REASON = 1000
_FILES = (
    sa.select(changes.c.new)
    .join(events)
    .where(is_action(EXPORTED), changes.c.what.in_(stored_forms(FILE)))
)


def reason_given(reason: str) -> Change:
    if not 0 < len(tidy(reason)) <= _LONGEST_REASON:
        raise UserError(Message("audit.reason_needed", most=_LONGEST_REASON))
    return Change(REASON, "", tidy(reason))


def file_named(path: Path) -> Change:
    return Change(FILE, "", str(path))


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
            | {"action": to_stored(action), "test_id": test_id}
            | {"patient_id": patient_id, "other_patient_id": other_patient_id}
        )
        self.changes += [
            {"event_id": event_id, "place": place, "what": to_stored(change.what)}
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
    def acting(self, who: str = "") -> Iterator[Act]:
        """In the name of whoever is signed in, unless the work was begun by `who`."""
        with self.database.writing() as connection:
            check_current(connection, self.database.name)
            yield (act := Act(connection, who or self.who, self.station))
            if act.events:
                seals.append(connection, act.events, act.changes)

    def note(self, action: str, *changed: Change, patient_id: str | None = None) -> None:
        """An event that changes nothing else in the records."""
        with self.acting() as act:
            act.note(action, patient_id, changed)

    def note_backup(self, path: Path, occasion: Occasion) -> None:
        why = Change(Message("audit.field.occasion"), "", occasion.label)
        with suppress(UserError):  # on a full disk, the backup stands all the same
            self.note(BACKED_UP, why, file_named(path))

    def note_bulk_export(self, contents: str, path: Path, patient_id: str | None = None) -> None:
        """Of all that is known of this patient, or else of everyone who is registered by now."""
        what = Change(Message("audit.field.contents"), "", contents)
        self.note(EXPORTED, what, file_named(path), patient_id=patient_id)

    def note_export(self, tests: Iterable[FiledTest], path: Path) -> None:
        """So that an erasure can say where copies went."""
        with self.acting() as act:
            for test in tests:
                act.note(EXPORTED, test.patient.id, [file_named(path)], None, test.id)

    def exported_paths(self) -> list[Path]:
        """From this station."""
        query = _FILES.where(events.c.station == self.station).distinct()
        return [Path(row.new) for row in self.database.rows(query)]

    def history(self, patient_id: str | None) -> list[Event]:
        """Newest first, and with nothing hidden. With None, of the whole lab."""
        return list(Trail(self.database).all(TrailFilter(patient_id=patient_id)))

    def last_event_at(self) -> datetime | None:
        ((at,),) = self.database.rows(sa.select(sa.func.max(events.c.at)))
        return at and datetime.fromisoformat(at)


def _theirs(patient_id: str) -> sa.ColumnElement[bool]:
    their_tests = sa.select(tests.c.id).where(tests.c.patient_id == patient_id)
    return concerning(patient_id) | events.c.test_id.in_(their_tests)


def exports_of(act: Act, patient_id: str) -> list[str]:
    """The files that may hold something of the patient."""
    registered = sa.select(patients.c.registered_at).filter_by(id=patient_id).scalar_subquery()
    of_everyone = events.c.patient_id.is_(None) & (events.c.at >= registered)
    return sorted(set(act.connection.scalars(_FILES.where(_theirs(patient_id) | of_everyone))))


def prints_of(act: Act, patient_id: str) -> list[datetime]:
    query = sa.select(events.c.at).where(is_action(PRINTED), _theirs(patient_id))
    return sorted(map(datetime.fromisoformat, act.connection.scalars(query)))
