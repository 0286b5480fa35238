"""The dialog that registers a patient, or edits one."""

from datetime import date
from enum import StrEnum

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from device.errors import UserError
from device.messages import Message, sentences
from engine.base.progress import Progress
from engine.records.definition import BadValue, Scope, StudyDefinition
from engine.records.entries import Conflict, PossibleDuplicate, Role
from engine.records.patient import (
    GROUPS,
    OF_A_WITHDRAWAL,
    OF_CONSENT,
    PARTICULARS,
    Consent,
    Particular,
    Patient,
    as_text,
    in_words,
    near_miss,
)
from gui.jobs import Job
from gui.pages.patients.value_inputs import Input, ValueInputs, offer, set_text, text_of
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import (
    STRETCH,
    column,
    even_row,
    form,
    holder,
    scrolling,
    show_form,
    tab_through,
)

_TITLE_WIDTH = 112


def _allow_typing(choice: QComboBox, allowed: bool) -> None:
    choice.setEditable(allowed)
    if line := choice.lineEdit():
        line.setPlaceholderText(Message("patients.unknown"))
        # Completion would turn a typed stage I into II, or COP into COPD, unasked.
        choice.setCompleter(None)  # type: ignore[arg-type]


def _field(particular: Particular) -> Input:
    if particular is PARTICULARS["notes"]:
        notes = QPlainTextEdit(tabChangesFocus=True)
        notes.setFixedHeight(96)
        return notes
    if issubclass(particular.kind, StrEnum):
        offer(choice := QComboBox(), {member.value: in_words(member) for member in particular.kind})
        return choice
    if particular.usual:
        _allow_typing(choice := QComboBox(insertPolicy=QComboBox.InsertPolicy.NoInsert), True)
        choice.addItems(particular.usual)
        return choice
    hint = Message("patients.date_hint" if particular.kind is date else "patients.unknown")
    return QLineEdit(placeholderText=hint)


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
        self.values = ValueInputs(self, self.fields["lung_disease"].setFocus)
        self.reason = QLineEdit(placeholderText=Message("widgets.reason_prompt"))
        self._area, consent = scrolling(QWidget()), self.fields["consent"]
        assert isinstance(consent, QComboBox)
        self._lay_out()
        consent.currentIndexChanged.connect(self._follow_consent)

    def _lay_out(self) -> None:
        forms = {
            title: form({PARTICULARS[n].title: self.fields[n] for n in names}, _TITLE_WIDTH)
            for title, names in GROUPS.items()
        }
        patient, consent, self._clinic, other = (
            holder(column(label(title.upper(), "caption"), rows)) for title, rows in forms.items()
        )
        self._consent_form = forms[Message("records.group.consent")]
        caption = label(Message("records.study.name").upper(), "caption")
        self._study = holder(column(caption, self._area))
        columns = (
            column(patient, consent, STRETCH, spacing=16),
            column(self._study, other, STRETCH, spacing=16),
            column(self._clinic, STRETCH),
        )
        self._columns = even_row(*columns, spacing=22)
        self.lay_out(1060, self._columns, self.reason, others=(self.take_existing,))

    def _follow_consent(self) -> None:
        """Today's particulars are filled in where they can be seen, and corrected."""
        session, text = self._session, text_of(self.fields["consent"])
        patient = (self._stored or self._blank).with_consent(
            Consent(text) if text else None, session.who, session.status.definition.consent_form
        )
        for name in OF_CONSENT[1:]:
            set_text(self.fields[name], as_text(patient.value(name)))
        for name in OF_A_WITHDRAWAL:
            self._consent_form.setRowVisible(self.fields[name], text == Consent.WITHDRAWN)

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
        self.reason.clear()
        self.reason.hide()
        self._ask_for(self._session.status.definition, patient or self._blank)
        self._show(patient or self._blank)
        self.tell("")
        self.fields[focus].setFocus()
        self.open()

    def _ask_for(self, definition: StudyDefinition, patient: Patient) -> None:
        fields = definition.fields_of(Scope.PATIENT, retired=True)
        asked = [field for field in fields if not field.retired or field.id in patient.fields]
        show_form(self._area, self.values.build(asked), _TITLE_WIDTH)
        tab_through(self.fields[OF_CONSENT[-1]], *self.values.inputs.values())
        self._study.setVisible(bool(asked))
        enters_diagnoses = self._session.may(Role.INVESTIGATOR)
        self._clinic.setVisible(enters_diagnoses)
        self._columns.setStretch(2, enters_diagnoses)
        diagnosis = self.fields["diagnosis"]
        assert isinstance(diagnosis, QComboBox)
        _allow_typing(diagnosis, not definition.diagnoses)
        set_text(diagnosis, "")
        self._suggesting.disown()
        self._suggest(list(definition.diagnoses))
        if not definition.diagnoses:
            self._suggesting.start(lambda _: self._session.lab.patients.diagnoses(), self._suggest)

    def _show(self, patient: Patient) -> None:
        self._follow_consent()
        self.values.show(patient.fields)
        for name, field in self.fields.items():
            set_text(field, as_text(getattr(patient, name)))
        self._shown = {name: text_of(field) for name, field in self.fields.items()}

    def _suggest(self, diagnoses: list[str]) -> None:
        field = self.fields["diagnosis"]
        assert isinstance(field, QComboBox)
        self._diagnoses = diagnoses
        offer(field, {diagnosis: diagnosis for diagnosis in diagnoses})

    def _typed(self) -> Patient:
        changed = self.values.values
        for name, field in self.fields.items():
            try:
                if (text := text_of(field)) != self._shown[name]:
                    changed[name] = PARTICULARS[name].read(text)
            except ValueError as error:
                field.setFocus()
                raise UserError(
                    Message("patients.in_field", field=PARTICULARS[name].title, problem=error)
                ) from error
        return (self._stored or self._blank).with_values(changed).checked()

    def act(self) -> None:
        try:
            typed = self._typed()
        except UserError as error:
            self.tell(str(error))
            return
        if self._doubts(typed.diagnosis):
            return
        stored, insisting = self._stored, bool(self._warned and self._warned[0] == typed)
        if stored and stored.is_corrected_by(typed) and not self.reason.text().strip():
            self.tell(Message("patients.reason_needed"), "warn")
            self.reason.show()
            self.reason.setFocus()
            return
        reason = self.reason.text()

        def save(_: Progress) -> Patient | UserError:
            patients = self._session.lab.patients
            try:
                if stored:
                    return patients.edit(stored, typed, reason)
                return patients.register(typed, insisting)
            except (BadValue, Conflict, PossibleDuplicate) as doubt:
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

    def _take(self, typed: Patient, outcome: Patient | UserError) -> None:
        if isinstance(outcome, Patient):
            self.accept()
            self.saved.emit(outcome)
            self._session.records_changed.emit()
        elif isinstance(outcome, Conflict):
            assert self._stored
            mine = self._stored.differences(typed)
            self._stored = outcome.current
            self._show(outcome.current)
            inputs = self.fields | self.values.inputs
            for name in mine:
                set_text(inputs[name], as_text(typed.value(name)))
            self.tell(sentences(str(outcome), Message("patients.not_saved")), "warn")
        elif isinstance(outcome, BadValue):
            self.tell(str(outcome))
            self.values.focus(outcome.field_id)
        elif isinstance(outcome, PossibleDuplicate):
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
