"""Use cases of patients: registering, finding and editing them."""

from dataclasses import replace

from device.messages import Message, listed
from engine.base.text import unify
from engine.lab.use_cases import UseCases
from engine.lab.view import BY_DIAGNOSIS, CLINICAL
from engine.records import patients
from engine.records.audit import Act, reason_given
from engine.records.definition import Field, Scope
from engine.records.definitions import check_unique, hold_definition
from engine.records.entries import (
    MOST_LISTED,
    Conflict,
    Filter,
    NotAllowed,
    Order,
    PossibleDuplicate,
    Role,
)
from engine.records.patient import PARTICULARS, Consent, Patient

_DEMO_CODE = "DEMO-001"


def _with_birth(patient: Patient) -> str:
    if patient.birth_date:
        return Message("lab.born_on", patient=patient.title, day=patient.birth_date)
    return Message("lab.born_unknown", patient=patient.title)


def _by_the_definition(act: Act, before: Patient | None, after: Patient) -> Patient:
    """What is as it was `before` is not judged again."""
    definition = hold_definition(act.connection)
    stored = before.fields if before else None
    values = definition.checked_values(Scope.PATIENT, after.fields, stored)
    new = dict(values.items() - (stored or {}).items())
    check_unique(act.connection, Scope.PATIENT, new, [after.id])
    is_kept = before and before.diagnosis == after.diagnosis
    diagnosis = after.diagnosis if is_kept else definition.diagnosis(after.diagnosis)
    return replace(after, fields=values, diagnosis=diagnosis)


class PatientUseCases(UseCases):
    def register(self, patient: Patient, even_if_alike: bool = False) -> Patient:
        self._require(Role.OPERATOR)
        patient = patient.checked()
        self._guard_diagnosis(Patient(""), patient)
        if not even_if_alike and (alike := self._records.patients.resembling(patient)):
            others = listed(map(_with_birth, alike))
            raise PossibleDuplicate(
                Message("lab.possible_duplicate", others=others), self._view.patient(alike[0])
            )
        with self._records.audit.acting() as act:
            patients.add(act, [patient := _by_the_definition(act, None, patient)])
        return patient

    def prepare_demo(self) -> None:
        """A demo always has someone to test."""
        if self._connection.home.demo and not self.find(limit=1):
            self.register(Patient(_DEMO_CODE, consent=Consent.GIVEN))

    def edit(self, before: Patient, after: Patient, reason: str = "") -> Patient:
        """Raises Conflict where someone else has changed the same particulars meanwhile."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        self._guard_diagnosis(before, after)
        view = self._view
        try:
            with self._records.audit.acting() as act:
                after = _by_the_definition(act, before, after)
                why = [reason_given(reason)] if reason or before.is_corrected_by(after) else []
                return view.patient(patients.edit(act, before, after, *why))
        except Conflict as conflict:
            raise Conflict(str(conflict), view.patient(conflict.current)) from None

    def _guard_diagnosis(self, before: Patient, after: Patient) -> None:
        if not set(CLINICAL).isdisjoint(before.differences(after)):
            self._require(Role.INVESTIGATOR)

    def find(
        self,
        text: str = "",
        only: Filter = Filter.ALL,
        order: Order = Order.NEWEST,
        limit: int = MOST_LISTED,
        having: tuple[Field, str] | None = None,
    ) -> list[Patient]:
        """Those whose code or name holds every word; the very code comes first."""
        self._require()
        view = self._view
        if not view.diagnoses and (only in BY_DIAGNOSIS or order is Order.DIAGNOSIS):
            raise NotAllowed(Message("accounts.diagnoses_hidden"))
        return list(
            map(view.patient, self._records.patients.find(text, only, order, limit, having))
        )

    def with_id(self, patient_id: str) -> Patient | None:
        self._require()
        patient = self._records.patients.with_id(patient_id)
        return patient and self._view.patient(patient)

    def diagnoses(self) -> list[str]:
        """Those in use and the usual ones, to be offered so that each keeps one spelling."""
        self._require()
        if not self._view.diagnoses:
            return []
        known = [*self._records.patients.diagnoses(), *PARTICULARS["diagnosis"].usual]
        return list(dict.fromkeys(unify(known)))
