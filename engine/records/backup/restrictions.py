"""The restrictions that outlast any restore: erasures, withdrawals, blinding, the test set."""

from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Any, Self

import sqlalchemy as sa

from engine.records import accounts
from engine.records import patients as patient_rows
from engine.records.actions import ERASED, is_action
from engine.records.audit import Act
from engine.records.db.database import MOST_VARIABLES
from engine.records.db.schema import events, patients, results
from engine.records.erasure import erase
from engine.records.locked_set import SetMarks
from engine.records.patient import OF_CONSENT, Consent, Patient
from engine.records.policies import BLINDED, policy, set_policy
from engine.records.tombstones import PATIENT, Tombstones


@dataclass(frozen=True)
class Restrictions:
    erased: Tombstones = field(default_factory=Tombstones)
    objectors: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By patient: their consent, with its particulars."""
    unblinded: frozenset[str] | None = None
    """In blinded mode, the results that may be shown."""
    set_marks: SetMarks = field(default_factory=SetMarks)
    credentials: tuple[accounts.Credentials, ...] = ()
    """So that no old password or deactivated account returns."""

    @classmethod
    def of(cls, connection: sa.Connection) -> Self:
        # A backup of an earlier revision lacks the particulars.
        present = {column["name"] for column in sa.inspect(connection).get_columns(patients.name)}
        columns = [patients.c[name] for name in ("id", *OF_CONSENT) if name in present]
        objecting = sa.select(*columns).where(patients.c.consent != Consent.GIVEN.value)
        objectors = [
            replace(Patient("", **row._asdict()), consent=Consent(row.consent))
            for row in connection.execute(objecting)
        ]
        shown = sa.select(results.c.id).where(~results.c.blinded)
        return cls(
            Tombstones.of(connection),
            {each.id: {name: each.value(name) for name in OF_CONSENT} for each in objectors},
            frozenset(connection.scalars(shown)) if policy(connection, BLINDED) else None,
            SetMarks.of(connection),
            tuple(accounts.stored(connection)),
        )

    def __or__(self, other: Restrictions) -> Restrictions:
        shown = [each.unblinded for each in (self, other) if each.unblinded is not None]
        return Restrictions(
            self.erased | other.erased,
            other.objectors | self.objectors,
            frozenset().union(*shown) if shown else None,
            self.set_marks | other.set_marks,
            self.credentials + other.credentials,
        )

    def covers(self, other: Restrictions) -> bool:
        return (
            self.erased.marks.keys() >= other.erased.marks.keys()
            and self.objectors.keys() >= other.objectors.keys()
            and (self.unblinded is not None or other.unblinded is None)
            and self.set_marks.marks >= other.set_marks.marks
            and all(each in self.credentials for each in other.credentials)
        )

    def impose(self, act: Act) -> None:
        execute = act.connection.execute
        present = set(execute(sa.select(patients.c.id)).scalars())
        noted = set(execute(sa.select(events.c.patient_id).where(is_action(ERASED))).scalars())
        for patient_id in (self.erased.ids(PATIENT) & present) - noted:
            act.note(ERASED, patient_id)
        erase(act, self.erased)
        self.set_marks.store(act)
        accounts.merge(act.connection, self.credentials)
        for patient_id in (self.objectors.keys() & present) - self.erased.ids(PATIENT):
            patient = patient_rows.held(act, patient_id)
            patient_rows.edit(act, patient, replace(patient, **self.objectors[patient_id]))
        if self.unblinded is not None:
            set_policy(act, BLINDED, "on")
            execute(results.update().values(blinded=True))
            for ids in batched(self.unblinded, MOST_VARIABLES, strict=False):
                execute(results.update().where(results.c.id.in_(ids)).values(blinded=False))
