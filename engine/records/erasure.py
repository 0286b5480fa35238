"""Removing a patient's data from the database. That things happened stays in the audit trail."""

from collections.abc import Collection

import sqlalchemy as sa

from engine.records.audit import ERASED, Act, concerning
from engine.records.schema import changes, events, patients, pieces, results, tests


def erase(act: Act, patient_id: str, misfiled: Collection[str] = ()) -> bool:
    """Says whether anything was left to erase. Free pages are the caller's to compact.

    `misfiled` are erased tests that a backup may hold under someone else.
    """
    execute = act.connection.execute
    execute(sa.select(patients.c.id).where(patients.c.id == patient_id).with_for_update())
    theirs = (tests.c.patient_id == patient_id) | tests.c.id.in_(misfiled)
    test_ids = execute(sa.select(tests.c.id).where(theirs)).scalars().all()
    deletions = [
        pieces.delete().where(pieces.c.owner_id.in_(test_ids)),
        results.delete().where(results.c.test_id.in_(test_ids)),
        tests.delete().where(tests.c.id.in_(test_ids)),
        patients.delete().where(patients.c.id == patient_id),
    ]
    count = sum([execute(deletion).rowcount for deletion in deletions])
    if erased := count + forget(act, patient_id) > 0:
        for test_id in test_ids or [None]:
            act.note(ERASED, patient_id, test_id=test_id)
    return erased


def forget(act: Act, patient_id: str) -> int:
    """Delete the audit trail's values of someone who is no longer in the records."""
    noted = act.connection.scalars(sa.select(events.c.id).where(concerning(patient_id))).all()
    return act.connection.execute(changes.delete().where(changes.c.event_id.in_(noted))).rowcount
