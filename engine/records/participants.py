"""What the overview needs of every patient. It reads few columns, since there may be 100,000."""

from collections import defaultdict
from datetime import date, datetime
from typing import NamedTuple

import sqlalchemy as sa

from engine.records.db.database import Database
from engine.records.db.schema import patients, results, tests
from engine.records.locked_set import test_sets


class Said(NamedTuple):
    """A model's result, or the reason why it gave none."""

    result: str | None
    blinded: bool
    seen_in_training: bool
    reason: str | None = None


class Attempt(NamedTuple):
    """One of a participant's tests."""

    day: date | None
    origin: str
    voided: bool
    flawed: bool
    results: list[Said]
    """Of the chosen model, oldest first."""


class Participant(NamedTuple):
    id: str
    study_code: str
    name: str
    consent: str | None
    diagnosis: str
    treatment: str
    treatment_start: date | None
    consent_date: date | None
    registered_on: date
    test_set: str
    tests: list[Attempt]
    """Oldest first."""


def _day(stored: str) -> date:
    moment = datetime.fromisoformat(stored)
    return (moment.astimezone() if moment.tzinfo else moment).date()


def participants(database: Database, model_id: str | None) -> list[Participant]:
    """In no order."""
    people = sa.select(
        *(patients.c[name] for name in Participant._fields[:8]), patients.c.registered_at
    )
    flawed = sa.type_coerce(tests.c.findings, sa.Text) != "[]"
    filed = sa.select(
        tests.c.id, tests.c.patient_id, tests.c.started_at, tests.c.origin, tests.c.voided, flawed
    )
    scored = sa.select(results.c.test_id, *(results.c[name] for name in Said._fields))
    said, attempts = defaultdict[str, list[Said]](list), defaultdict[str, list[Attempt]](list)
    with database.reading() as connection:
        scored = scored.filter_by(model_id=model_id or "").order_by(results.c.assessed_at)
        for test_id, *values in connection.execute(scored).all():
            said[test_id].append(Said(*values))
        filed = filed.order_by(tests.c.started_at, tests.c.id)
        for test_id, patient_id, at, origin, voided, is_flawed in connection.execute(filed).all():
            attempt = Attempt(at and _day(at), origin, bool(voided), is_flawed, said[test_id])
            attempts[patient_id].append(attempt)
        sets = test_sets(connection)
        return [
            Participant._make((*row, _day(at), sets.get(row[0], ""), attempts[row[0]]))
            for *row, at in connection.execute(people).all()
        ]
