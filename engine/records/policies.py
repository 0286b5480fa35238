"""Settings that all stations share: the model in use, and blinded mode."""

import sqlalchemy as sa

from device.messages import Message
from engine.records.audit import Act, Audit, reason_given
from engine.records.db.schema import policies, results, tests
from engine.records.patient import Patient
from engine.records.patients import held

MODEL, BLINDED = "model", "blinded"


def policy(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(sa.select(policies.c.value).where(policies.c.name == name))


def set_policy(act: Act, name: str, value: str | None) -> None:
    act.connection.execute(policies.delete().where(policies.c.name == name))
    if value:
        act.connection.execute(policies.insert(), {"name": name, "value": value})


class Blinding:
    """Blinded mode: results are stored, and no query hands them out."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit

    def is_on(self) -> bool:
        with self._audit.database.reading() as connection:
            return policy(connection, BLINDED) is not None

    def begin(self) -> None:
        """Hides the results so far, and those to come."""
        with self._audit.acting() as act:
            set_policy(act, BLINDED, "on")
            act.connection.execute(results.update().values(blinded=True))
            act.note(Message("audit.blinded"))

    def end(self, reason: str) -> None:
        with self._audit.acting() as act:
            set_policy(act, BLINDED, None)
            hidden = sa.select(tests.c.patient_id).join(results).where(results.c.blinded)
            for patient_id in [None, *act.connection.scalars(hidden.distinct())]:
                act.note(Message("audit.unblinded_all"), patient_id, [reason_given(reason)])
            act.connection.execute(results.update().values(blinded=False))

    def unblind(self, patient: Patient, reason: str) -> None:
        with self._audit.acting() as act:
            held(act, patient.id)
            theirs = sa.select(tests.c.id).where(tests.c.patient_id == patient.id)
            act.connection.execute(
                results.update().where(results.c.test_id.in_(theirs)).values(blinded=False)
            )
            act.note(Message("audit.unblinded"), patient.id, [reason_given(reason)])
