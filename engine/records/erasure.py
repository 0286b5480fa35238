"""Deletes patients' data from a database. The audit trail keeps the events, without values."""

from collections.abc import Iterable
from itertools import batched

import sqlalchemy as sa

from engine.records.audit import Act
from engine.records.db.database import MOST_VARIABLES, Database
from engine.records.db.schema import (
    UNCOMPACTED,
    changes,
    events,
    patients,
    pieces,
    results,
    state,
    tests,
)
from engine.records.tombstones import PATIENT, TEST, Tombstones

_UNCOMPACTED = state.c.name == UNCOMPACTED


def erase(act: Act, erased: Tombstones) -> None:
    """All that these tombstones name, also a test that a backup holds under someone else."""
    execute, count = act.connection.execute, 0
    erased.store(act.connection)
    patient_ids = list(batched(erased.ids(PATIENT), MOST_VARIABLES, strict=False))
    test_ids = erased.ids(TEST)
    for ids in patient_ids:
        test_ids.update(execute(sa.select(tests.c.id).where(tests.c.patient_id.in_(ids))).scalars())
    for ids in batched(test_ids, MOST_VARIABLES, strict=False):
        for column in (pieces.c.owner_id, results.c.test_id, tests.c.id):
            count += execute(column.table.delete().where(column.in_(ids))).rowcount
    for ids in patient_ids:
        count += execute(patients.delete().where(patients.c.id.in_(ids))).rowcount
    forget(act, erased.ids(PATIENT), count)


def forget(act: Act, patient_ids: Iterable[str], deleted: int = 0) -> None:
    """Delete the audit trail's values of those who are no longer in the records."""
    execute = act.connection.execute
    for ids in batched(patient_ids, MOST_VARIABLES, strict=False):
        theirs = events.c.patient_id.in_(ids) | events.c.other_patient_id.in_(ids)
        noted = execute(sa.select(events.c.id).where(theirs)).scalars().all()
        for part in batched(noted, MOST_VARIABLES, strict=False):
            deleted += execute(changes.delete().where(changes.c.event_id.in_(part))).rowcount
    if deleted:
        execute(state.update().where(_UNCOMPACTED).values(value="yes"))


def compact_if_due(database: Database) -> None:
    """So that no free page holds what was deleted. It stays due until it has succeeded."""
    if database.rows(state.select().where(_UNCOMPACTED, state.c.value != "")):
        database.compact()
        with database.writing() as connection:
            connection.execute(state.update().where(_UNCOMPACTED).values(value=""))
