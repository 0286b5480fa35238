"""Use cases of filed tests: reading, exporting and scoring them, and correcting their filing."""

from collections.abc import Callable
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.saving import write_csv
from engine.datasets.io.recording_file import recording_csv
from engine.lab.use_cases import ScoringUseCases
from engine.models.assessment import OTHER_REVISION
from engine.records import tests
from engine.records.audit import reason_given
from engine.records.entries import Change, FiledTest, Role
from engine.records.locked_set import refuse_locked
from engine.records.patient import Patient
from engine.records.patients import held
from engine.records.policies import is_blinded, set_blinded


class FiledTestUseCases(ScoringUseCases):
    def of(self, patient: Patient) -> list[FiledTest]:
        """Newest first. A blinded result holds neither class nor score."""
        self._require()
        return list(map(self._view.test, self._records.tests.of(patient)))

    def with_id(self, test_id: str) -> FiledTest | None:
        self._require()
        test = self._records.tests.with_id(test_id)
        return test and self._view.test(test)

    def recording(self, test_id: str) -> Recording:
        self._require()
        return self._records.tests.recording(test_id)

    def export_recording(self, test: FiledTest, path: Path) -> None:
        self._require(Role.INVESTIGATOR)
        text = recording_csv(self.recording(test.id))

        def write(current: FiledTest) -> None:
            self._records.note_use([current.patient.id])
            write_csv(path, text)

        self.export(test, path, write)

    def export(self, test: FiledTest, path: Path, write: Callable[[FiledTest], object]) -> None:
        """`write` gets the test as it now stands: another station may have blinded or voided it."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        if not (current := self.with_id(test.id)):
            raise UserError(Message("records.test_gone"))
        with self._records.audit.acting() as act:
            refuse_locked(act, [current.patient.id])
        self._records.audit.note_export([current], path)  # first, so that no kill hides a copy
        write(current)

    def score_again(self, test: FiledTest) -> None:
        """With the model in use. Earlier results stay."""
        self._require(Role.INVESTIGATOR)
        result = self._scorer.assess(self.recording(test.id), test.patient, test.revision)
        if result.model is None:
            raise UserError(Message("lab.no_model_in_use"))
        if result.assessment == OTHER_REVISION:
            raise UserError(result.assessment.reason)
        with self._records.audit.acting() as act:
            which = tests.hold(act, test)
            tests.add_result(act, test.id, result)
            model = Change(Message("audit.field.model"), "", result.model.name)
            act.note(Message("audit.scored_again"), test.patient.id, [which, model])

    def move(self, test: FiledTest, to: Patient | None, reason: str) -> None:
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        if not to:
            raise UserError(Message("lab.choose_owner"))
        if to.id == test.patient.id:
            raise UserError(Message("records.same_patient"))
        with self._records.audit.acting() as act:
            which, to = tests.hold(act, test), held(act, to.id)
            refuse_locked(act, [test.patient.id])
            tests.update(act, test.id, patient_id=to.id)
            if is_blinded(act.connection):  # only its former patient was unblinded
                set_blinded(act, True, id=test.id)
            moved = Change(Message("audit.field.patient"), test.patient.study_code, to.study_code)
            changed = [which, moved, reason_given(reason)]
            act.note(Message("audit.test_moved"), to.id, changed, other_patient_id=test.patient.id)

    def set_voided(self, test: FiledTest, voided: bool, reason: str) -> None:
        """A voided test keeps its readings, and counts nowhere."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        why = reason_given(reason)
        action = Message("audit.test_voided" if voided else "audit.test_reinstated")
        with self._records.audit.acting() as act:
            which = tests.hold(act, test)
            tests.update(act, test.id, voided=why.new if voided else None)
            act.note(action, test.patient.id, [which, why])
