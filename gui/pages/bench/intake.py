"""The choice of the next patient and their conditions, or of a control run."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from device.errors import UserError
from device.messages import Message
from engine.records.definition import Scope, StudyDefinition
from engine.records.entries import Control
from engine.records.patient import Patient
from gui.jobs import Job
from gui.pages.bench.conditions import ConditionsForm
from gui.pages.patients.editor import PatientEditor
from gui.pages.patients.picker import PatientPicker
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, row


def _identity(patient: Patient, definition: StudyDefinition) -> str:
    """What the patient can be asked, or their wristband shows."""
    born = Message("bench.born", day=patient.birth_date) if patient.birth_date else ""
    numbers = [
        f"{field.name} {value}"
        for field in definition.fields_of(Scope.PATIENT)
        if field.unique and (value := patient.fields.get(field.id))
    ]
    sex = Message(f"patients.brief.sex.{patient.sex or 'unknown'}")
    return " · ".join(filter(None, [sex, born, patient.age_in_words, *numbers]))


class Intake(QWidget):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._control: Control | None = None
        self._looking_up = Job(self, lambda _: session.poll())  # which says what is wrong
        self._recording = Job(self, self.failed.emit)
        self.picker, self.conditions = PatientPicker(session, may_register=True), ConditionsForm()
        self.registration = PatientEditor(session, self)
        self.register = button(Message("bench.register"), self.registration.register)
        self.register.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.register.setAutoDefault(True)  # so that Enter presses it, once it has been tabbed to
        caption = label(Message("bench.patient_caption"), "caption")
        self.room_air = button(
            Message("bench.run_room_air"), lambda: self.choose_control(Control.ROOM_AIR), "link"
        )
        self.room_air.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.identity = label(role="heading", wrap=True)
        heading = row(caption, STRETCH, self.room_air)
        self.setLayout(column(heading, row(self.picker, self.register), self.identity, spacing=6))
        self.picker.changed.connect(self._picked)
        self.picker.unknown.connect(self.take_typed)
        self.registration.saved.connect(self.picker.choose)
        session.opened.connect(self._greet)
        session.records_changed.connect(self._follow_records)

    @property
    def subject(self) -> Patient | Control | None:
        return self._control or self.picker.patient

    def _picked(self) -> None:
        self._control = None
        self.conditions.belong_to(self.picker.patient)
        self.changed.emit()
        self.await_values()

    def await_values(self) -> None:
        """So that the bag can be scanned next."""
        self.refresh(has_outcome=False)
        if self.picker.patient and self.conditions.values.fields and self.isVisible():
            self.conditions.values.move_on()

    def clear(self) -> None:
        self.picker.choose(None)
        self.picker.setFocus()

    def choose_control(self, control: Control) -> None:
        self.clear()
        self.picker.setText(Message(f"bench.control_run.{control.name.lower()}"))
        self._control = control
        if page := self.parentWidget():
            page.setFocus()

    def take_typed(self) -> None:
        """Register the code; or, while the records are away, take it on trust."""
        if not self._session.outage:
            self.registration.register(self.picker.text())
            return
        try:
            self.picker.choose(Patient(self.picker.text(), id="").checked())
        except UserError as error:
            self.failed.emit(str(error))

    def record_consent(self) -> None:
        def done(agreed: Patient) -> None:
            if self.picker.patient and self.picker.patient.study_code == agreed.study_code:
                self.picker.patient = agreed
                self.await_values()
            self._session.records_changed.emit()

        if (patient := self.picker.patient) and not self._recording.running:
            self._recording.start(lambda _: self._session.lab.bench.record_consent(patient), done)

    def refresh(self, has_outcome: bool) -> None:
        session, patient = self._session, self.picker.patient
        definition = session.status.definition
        self.identity.setText(_identity(patient, definition) if patient and patient.id else "")
        if not session.testing:
            self.conditions.ask_for(definition.fields_of(Scope.TEST), self.register)
        self.conditions.set_spent(has_outcome)
        self.setEnabled(not session.testing)
        self.register.setEnabled(not session.outage)
        self.conditions.setEnabled(not (self._control or session.testing or has_outcome))

    def _greet(self) -> None:
        def show(found: list[Patient]) -> None:
            if found and not self.picker.text():
                self.picker.choose(found[0])

        if self._session.home.demo:
            self._looking_up.start(lambda _: self._session.lab.patients.find(limit=1), show)

    def _follow_records(self) -> None:
        """The patient may have been edited or erased, on another page or station."""

        def show(current: Patient | None) -> None:
            if self.picker.patient is not patient or self._session.testing:
                return
            if current and patient and current.title == patient.title:
                self.picker.patient = current
            else:
                self.picker.choose(current)

        if (patient := self.picker.patient) and (patient_id := patient.id):
            self._looking_up.start(lambda _: self._session.lab.patients.with_id(patient_id), show)
