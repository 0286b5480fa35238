"""Use cases of patients: registering, finding and editing them."""

from device.messages import Message, listed
from engine.base.text import unify
from engine.lab.use_cases import UseCases
from engine.records import patients
from engine.records.entries import MOST_LISTED, Event, Filter, Order, PossibleDuplicate
from engine.records.patient import PARTICULARS, Consent, Patient

_DEMO_CODE = "DEMO-001"


def _with_birth(patient: Patient) -> str:
    if patient.birth_date:
        return Message("lab.born_on", patient=patient.title, day=patient.birth_date)
    return Message("lab.born_unknown", patient=patient.title)


class PatientUseCases(UseCases):
    def register(self, patient: Patient, even_if_alike: bool = False) -> Patient:
        patient = patient.checked()
        if not even_if_alike and (alike := self._records.patients.resembling(patient)):
            others = listed(map(_with_birth, alike))
            raise PossibleDuplicate(Message("lab.possible_duplicate", others=others), alike[0])
        with self._records.audit.acting() as act:
            patients.add(act, [patient])
        return patient

    def prepare_demo(self) -> None:
        """A demo always has someone to test."""
        if self._connection.home.demo and not self.find(limit=1):
            self.register(Patient(_DEMO_CODE, consent=Consent.GIVEN))

    def edit(self, before: Patient, after: Patient) -> Patient:
        """Raises Conflict where someone else has changed the same particulars meanwhile."""
        with self._records.audit.acting() as act:
            return patients.edit(act, before, after)

    def find(
        self,
        text: str = "",
        only: Filter = Filter.ALL,
        order: Order = Order.NEWEST,
        limit: int = MOST_LISTED,
    ) -> list[Patient]:
        """Those whose code or name holds every word; the very code comes first."""
        return self._records.patients.find(text, only, order, limit)

    def with_id(self, patient_id: str) -> Patient | None:
        return self._records.patients.with_id(patient_id)

    def diagnoses(self) -> list[str]:
        """Those in use and the usual ones, to be offered so that each keeps one spelling."""
        known = [*self._records.patients.diagnoses(), *PARTICULARS["diagnosis"].usual]
        return list(dict.fromkeys(unify(known)))

    def history(self, patient: Patient) -> list[Event]:
        """Newest first."""
        return self._records.audit.history(patient.id)
