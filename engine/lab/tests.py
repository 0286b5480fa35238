"""Use cases of filed tests: reading, exporting and scoring them, and correcting their filing."""

from dataclasses import replace
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.dates import to_the_minute
from engine.base.saving import write_csv
from engine.datasets.io.recording_file import recording_csv
from engine.lab.use_cases import ScoringUseCases
from engine.models.assessment import OTHER_REVISION
from engine.records import tests
from engine.records.audit import reason_given
from engine.records.definition import Scope, StudyDefinition, checked_note
from engine.records.definitions import hold_definition
from engine.records.entries import Change, FiledTest, Role
from engine.records.locked_set import refuse_locked
from engine.records.patient import Patient, as_text
from engine.records.patients import held
from engine.records.policies import is_blinded, set_blinded
from engine.records.room_air import RoomAir, recording_of


def _details(
    test: FiledTest, definition: StudyDefinition, runs: dict[str, str]
) -> dict[str, tuple[str, str]]:
    """What can be corrected, each with its title and its value."""
    fields = definition.fields_of(Scope.TEST, retired=True)
    particulars = vars(test.conditions) | {"note": test.note}
    return {
        **{field.id: (field.name, test.fields.get(field.id, "")) for field in fields},
        **{n: (Message(f"records.field.{n}"), as_text(value)) for n, value in particulars.items()},
        test.id: (Message("records.field.room_air"), runs.get(test.room_air_id or "", "")),
    }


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
        if not (current := self.with_id(test.id)):  # another station may have moved it
            raise UserError(Message("records.test_gone"))
        text = recording_csv(self.recording(test.id))
        self._records.note_use([current.patient.id])
        self._records.audit.note_export([current], path)  # first, so that no kill hides a copy
        write_csv(path, text)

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

    def room_air_for(self, test: FiledTest) -> dict[str, str]:
        """The runs within a day of it, by id, with their times."""
        self._require()
        with self._records.database.reading() as connection:
            runs = RoomAir(connection).started_at
        return {
            run: to_the_minute(at)
            for run, at in runs.items()
            if run == test.room_air_id
            or (test.day and abs((at.astimezone().date() - test.day).days) < 2)
        }

    def export_room_air(self, test: FiledTest, path: Path) -> None:
        self._require(Role.INVESTIGATOR)
        with self._records.database.reading() as connection:
            text = recording_csv(recording_of(connection, test.room_air_id or ""))
        self._records.audit.note_export([test], path)
        write_csv(path, text)

    def correct(self, before: FiledTest, after: FiledTest, reason: str = "") -> None:
        """Its values, conditions, note and room air. A change of what was known takes a reason."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        records = self._records
        definition, runs = records.definition(), self.room_air_for(before)
        values = definition.checked_values(Scope.TEST, after.fields, before.fields)
        after = replace(after, fields=values, note=checked_note(after.note))
        if after.room_air_id and after.room_air_id not in runs:
            raise UserError(Message("records.test_changed"))
        old, new = (_details(test, definition, runs) for test in (before, after))
        if not (
            changed := [Change(new[k][0], old[k][1], new[k][1]) for k in new if old[k] != new[k]]
        ):
            return
        if reason or any(change.old for change in changed):
            changed.append(reason_given(reason))
        stored: dict[str, object] = {"fields": values or None, "note": after.note or None}
        if after.room_air_id != before.room_air_id:
            stored["room_air_id"] = after.room_air_id or ""
        with records.audit.acting() as act:
            hold_definition(act.connection)
            which, current = tests.hold(act, before), records.tests.with_id(before.id)
            if not current or _details(current, definition, runs) != old:
                raise UserError(Message("records.test_changed"))
            taken = dict(values.items() - before.fields.items())
            records.tests.check_unique(before.patient.id, taken, before.id)
            tests.update(act, before.id, **stored, **vars(after.conditions))
            action = Message("audit.test_corrected")
            act.note(action, before.patient.id, [which, *changed])

    def set_voided(self, test: FiledTest, voided: bool, reason: str) -> None:
        """A voided test keeps its readings, and counts nowhere."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        why = reason_given(reason)
        action = Message("audit.test_voided" if voided else "audit.test_reinstated")
        with self._records.audit.acting() as act:
            which = tests.hold(act, test)
            tests.update(act, test.id, voided=why.new if voided else None)
            act.note(action, test.patient.id, [which, why])
