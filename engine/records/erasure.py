"""Removing a patient's data from the database. That things happened stays in the audit trail."""

from collections.abc import Iterable

import sqlalchemy as sa

from engine.records.audit import ERASED, Act, concerning
from engine.records.schema import changes, events, patients, pieces, results, tests


def erase(act: Act, patient_id: str) -> bool:
    """Says whether anything was left to erase. Free pages are the caller's to compact."""
    execute = act.connection.execute
    execute(sa.select(patients.c.id).where(patients.c.id == patient_id).with_for_update())
    theirs = execute(sa.select(tests.c.id).where(tests.c.patient_id == patient_id)).scalars().all()
    noted = execute(sa.select(events.c.id).where(concerning(patient_id))).scalars().all()
    deletions = [
        pieces.delete().where(pieces.c.owner_id.in_(theirs)),
        results.delete().where(results.c.test_id.in_(theirs)),
        tests.delete().where(tests.c.id.in_(theirs)),
        changes.delete().where(changes.c.event_id.in_(noted)),
        patients.delete().where(patients.c.id == patient_id),
    ]
    if erased := sum([execute(deletion).rowcount for deletion in deletions]) > 0:
        act.note(ERASED, patient_id)
    return erased


def erase_again(act: Act, also: Iterable[str] = ()) -> bool:
    """After a restore or a copy, which must bring nobody back."""
    noted = act.connection.scalars(sa.select(events.c.patient_id).where(events.c.action == ERASED))
    return sum(erase(act, patient_id) for patient_id in {*noted, *also}) > 0
