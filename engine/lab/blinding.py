"""Use cases of blinded mode, in which results are stored, and no query hands them out."""

from device.messages import Message
from engine.lab.use_cases import UseCases
from engine.records.audit import reason_given
from engine.records.entries import Role
from engine.records.patient import Patient
from engine.records.patients import held
from engine.records.policies import BLINDED, blinded_patients, set_blinded, set_policy


class BlindingUseCases(UseCases):
    def begin(self) -> None:
        """Hides the results so far, and those to come, on every station."""
        self._require(Role.INVESTIGATOR, Role.ADMINISTRATOR)
        with self._records.audit.acting() as act:
            set_policy(act, BLINDED, "on")
            set_blinded(act, True)
            act.note(Message("audit.blinded"))

    def end(self, reason: str, password: str = "") -> None:
        self._confirm(password, Role.ADMINISTRATOR)
        with self._records.audit.acting() as act:
            set_policy(act, BLINDED, None)
            for patient_id in [None, *blinded_patients(act)]:
                act.note(Message("audit.unblinded_all"), patient_id, [reason_given(reason)])
            set_blinded(act, False)

    def unblind(self, patient: Patient, reason: str, password: str = "") -> None:
        self._confirm(password, Role.ADMINISTRATOR)
        with self._records.audit.acting() as act:
            held(act, patient.id)
            set_blinded(act, False, patient_id=patient.id)
            act.note(Message("audit.unblinded"), patient.id, [reason_given(reason)])
