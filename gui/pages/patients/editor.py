"""The dialog that registers a patient, or edits one."""

from dataclasses import replace
from datetime import date
from enum import StrEnum

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from device.errors import UserError
from device.messages import Message, sentences
from engine.base.progress import Progress
from engine.records.entries import Conflict, PossibleDuplicate
from engine.records.patient import (
    GROUPS,
    PARTICULARS,
    Particular,
    Patient,
    as_text,
    in_words,
    near_miss,
)
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, even_row, form

Field = QLineEdit | QComboBox | QPlainTextEdit


def _field(particular: Particular) -> Field:
    if particular is PARTICULARS["notes"]:
        notes = QPlainTextEdit(tabChangesFocus=True)
        notes.setFixedHeight(96)
        return notes
    if issubclass(particular.kind, StrEnum):
        choice = QComboBox()
        choice.addItem(Message("patients.unknown_choice"), "")
        for member in particular.kind:
            choice.addItem(in_words(member), member.value)
        return choice
    if particular.usual:
        choice = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        if line := choice.lineEdit():
            line.setPlaceholderText(Message("patients.unknown"))
        # Completion would turn a typed stage I into II, or COP into COPD, unasked.
        choice.setCompleter(None)  # type: ignore[arg-type]
        choice.addItems(particular.usual)
        return choice
    hint = Message("patients.date_hint" if particular.kind is date else "patients.unknown")
    return QLineEdit(placeholderText=hint)


def _text(field: Field) -> str:
    if isinstance(field, QComboBox):
        return field.currentText() if field.isEditable() else field.currentData()
    return field.text() if isinstance(field, QLineEdit) else field.toPlainText()


def _set_text(field: Field, text: str) -> None:
    if isinstance(field, QComboBox) and not field.isEditable():
        field.setCurrentIndex(field.findData(text))
    elif isinstance(field, QComboBox):
        field.setCurrentIndex(-1)
        field.setCurrentText(text)
    elif isinstance(field, QLineEdit):
        field.setText(text)
        field.setCursorPosition(0)
    else:
        field.setPlainText(text)


class PatientEditor(Dialog):
    saved = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._stored: Patient | None = None
        self._blank = Patient("")
        self._shown: dict[str, str] = {}
        self._warned: tuple[Patient, Patient] | None = None
        """As typed, and the registered patient whom that resembles."""
        self._diagnoses: list[str] = []
        self._doubted = ""
        self._suggesting = Job(self, self.tell)
        self.fields = {
            name: _field(PARTICULARS[name]) for names in GROUPS.values() for name in names
        }
        self.fields["study_code"].setPlaceholderText(Message("patients.required"))
        self.take_existing = button("", self._take_existing)
        groups = [
            column(
                label(title.upper(), "caption"),
                form({PARTICULARS[name].title: self.fields[name] for name in names}),
                STRETCH,
            )
            for title, names in GROUPS.items()
        ]
        self.lay_out(1000, even_row(*groups, spacing=22), others=(self.take_existing,))

    def register(self, code: str = "") -> None:
        self._blank = Patient(code)
        self._begin(None, "study_code")

    def edit(self, patient: Patient, focus: str = "study_code") -> None:
        self._begin(patient, focus)

    def _begin(self, patient: Patient | None, focus: str) -> None:
        self._stored, self._warned = patient, None
        self._doubted = patient.diagnosis if patient else ""
        self.setWindowTitle(
            Message("patients.edit_title" if patient else "patients.register_title")
        )
        self.confirm.setText(Message("patients.save" if patient else "patients.register"))
        self.take_existing.hide()
        self._show(patient or self._blank)
        self.tell("")
        self.fields[focus].setFocus()
        self._suggesting.start(lambda _: self._session.lab.patients.diagnoses(), self._suggest)
        self.open()

    def _show(self, patient: Patient) -> None:
        for name, field in self.fields.items():
            _set_text(field, as_text(getattr(patient, name)))
        self._shown = {name: _text(field) for name, field in self.fields.items()}

    def _suggest(self, diagnoses: list[str]) -> None:
        field = self.fields["diagnosis"]
        assert isinstance(field, QComboBox)
        typed, self._diagnoses = field.currentText(), diagnoses
        field.clear()
        field.addItems(diagnoses)
        _set_text(field, typed)

    def _typed(self) -> Patient:
        changed = {}
        for name, field in self.fields.items():
            try:
                if (text := _text(field)) != self._shown[name]:
                    changed[name] = PARTICULARS[name].read(text)
            except ValueError as error:
                field.setFocus()
                raise UserError(
                    Message("patients.in_field", field=PARTICULARS[name].title, problem=error)
                ) from error
        return replace(self._stored or self._blank, **changed).checked()

    def act(self) -> None:
        try:
            typed = self._typed()
        except UserError as error:
            self.tell(str(error))
            return
        if self._doubts(typed.diagnosis):
            return
        stored, insisting = self._stored, bool(self._warned and self._warned[0] == typed)

        def save(_: Progress) -> Patient | Conflict | PossibleDuplicate:
            patients = self._session.lab.patients
            try:
                if stored:
                    return patients.edit(stored, typed)
                return patients.register(typed, insisting)
            except (Conflict, PossibleDuplicate) as doubt:
                return doubt

        self.run(save, lambda outcome: self._take(typed, outcome))

    def _doubts(self, diagnosis: str) -> bool:
        """Once, where a slip of the finger would make a class of its own."""
        meant = diagnosis != self._doubted and near_miss(diagnosis, self._diagnoses)
        self._doubted = diagnosis
        if meant:
            names = {"diagnosis": diagnosis, "meant": meant, "button": self.confirm.text()}
            self.tell(Message("patients.diagnosis_doubted", **names), "warn")
            self.fields["diagnosis"].setFocus()
        return bool(meant)

    def _take(self, typed: Patient, outcome: Patient | Conflict | PossibleDuplicate) -> None:
        if isinstance(outcome, Patient):
            self.accept()
            self.saved.emit(outcome)
            self._session.records_changed.emit()
        elif isinstance(outcome, Conflict):
            assert self._stored
            mine = self._stored.differences(typed)
            self._stored = outcome.current
            self._show(outcome.current)
            for name in mine:
                _set_text(self.fields[name], as_text(getattr(typed, name)))
            self.tell(sentences(str(outcome), Message("patients.not_saved")), "warn")
        else:
            self._warned = typed, outcome.other
            self.tell(str(outcome), "warn")
            code = outcome.other.study_code.replace("&", "&&")
            self.take_existing.setText(Message("patients.it_is", code=code))
            self.take_existing.show()
            self.confirm.setText(Message("patients.register_anyway"))

    def _take_existing(self) -> None:
        assert self._warned
        self.accept()
        self.saved.emit(self._warned[1])
