"""What no restore and no copy may undo: erasures, withdrawn consent, and blinding."""

from dataclasses import dataclass, field, replace
from typing import Self

import sqlalchemy as sa

from engine.records import patients as patient_rows
from engine.records.audit import ERASED, Act
from engine.records.erasure import erase
from engine.records.patient import Consent
from engine.records.policies import BLINDED, policy, set_policy
from engine.records.schema import events, patients, results


@dataclass(frozen=True)
class Restrictions:
    erased_patients: frozenset[str] = frozenset()
    erased_tests: frozenset[str] = frozenset()
    objectors: dict[str, Consent] = field(default_factory=dict)
    unblinded: frozenset[str] | None = None
    """In blinded mode, the results that may be shown."""

    @classmethod
    def of(cls, connection: sa.Connection) -> Self:
        erasures = connection.execute(events.select().where(events.c.action == ERASED)).all()
        objecting = sa.select(patients.c.id, patients.c.consent).where(
            patients.c.consent != Consent.GIVEN.value
        )
        shown = sa.select(results.c.id).where(~results.c.blinded)
        return cls(
            frozenset(event.patient_id for event in erasures),
            frozenset(event.test_id for event in erasures if event.test_id),
            {row.id: Consent(row.consent) for row in connection.execute(objecting)},
            frozenset(connection.scalars(shown)) if policy(connection, BLINDED) else None,
        )

    def __or__(self, other: Restrictions) -> Restrictions:
        shown = [each.unblinded for each in (self, other) if each.unblinded is not None]
        return Restrictions(
            self.erased_patients | other.erased_patients,
            self.erased_tests | other.erased_tests,
            other.objectors | self.objectors,
            frozenset().union(*shown) if shown else None,
        )

    def covers(self, other: Restrictions) -> bool:
        return (
            self.erased_patients >= other.erased_patients
            and self.objectors.keys() >= other.objectors.keys()
            and (self.unblinded is not None or other.unblinded is None)
        )

    def impose(self, act: Act) -> bool:
        """Says whether anything had to be erased."""
        execute = act.connection.execute
        erased = [erase(act, patient_id, self.erased_tests) for patient_id in self.erased_patients]
        for row in execute(patients.select().where(patients.c.id.in_(self.objectors))).all():
            patient = patient_rows.patient_of(row)
            patient_rows.edit(act, patient, replace(patient, consent=self.objectors[row.id]))
        if self.unblinded is not None:
            set_policy(act, BLINDED, "on")
            execute(results.update().values(blinded=results.c.id.not_in(self.unblinded)))
        return any(erased)
