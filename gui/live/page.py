"""The Test page: patient and instrument above, traces beside the guide and the result."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.errors import UserError
from device.link import MONITOR_SECONDS, State
from device.profile import Phase
from engine.progress import Progress
from engine.records.entries import FiledTest
from engine.records.patient import Consent, Patient
from gui.jobs import Job
from gui.live.conditions import ConditionsForm
from gui.live.connection import Connection
from gui.live.guide import Guide
from gui.patients.editor import PatientEditor
from gui.patients.picker import PatientPicker
from gui.plots.traces import Traces
from gui.result_view import ResultView, validated
from gui.session import Session
from gui.widgets import (
    STRETCH,
    Banner,
    Placeholder,
    button,
    card,
    column,
    holder,
    label,
    lay_out_page,
    row,
    scrolling,
)

if TYPE_CHECKING:
    from engine.station import Outcome

_REDRAW_MILLISECONDS = 30


class LivePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self.finished: FiledTest | None = None
        self._ran_whole = False
        self._why_unfiled = ""
        self._drawn: object = None
        self.banner = Banner()
        self._test, self._looking_up = Job(self, self.banner.error), Job(self)
        self.picker = PatientPicker(session)
        self.registration = PatientEditor(session, self)
        self.conditions = ConditionsForm()
        self.register = button("Register…", self.registration.register)
        self.connection = Connection(session)
        self.traces, self.guide, self.result = Traces(), Guide(), ResultView()
        self._model_name, self._model_facts = (
            label(role="heading", wrap=True),
            label(role="muted", wrap=True),
        )
        self._plot, self._outcome = QStackedWidget(), QStackedWidget()
        self._lay_out()
        self.picker.changed.connect(self._clear_result)
        self.picker.changed.connect(lambda: self.conditions.belong_to(self.picker.patient))
        self.picker.unknown.connect(self._take_unknown)
        self.registration.saved.connect(self.picker.choose)
        self.connection.failed.connect(self.banner.error)
        self._test.ended.connect(self._test_ended)
        session.opened.connect(self._open)
        session.records_changed.connect(self._follow_records)
        self._timer = QTimer(
            self, interval=_REDRAW_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def _lay_out(self) -> None:
        self._plot.addWidget(
            Placeholder("No instrument connected", "Choose its port above, and press Connect.")
        )
        self._plot.addWidget(self.traces)
        model = column(
            label("MODEL IN USE", "caption"),
            self._model_name,
            self._model_facts,
            STRETCH,
            spacing=4,
        )
        self._outcome.addWidget(holder(model))
        self._outcome.addWidget(scrolling(self.result))
        who = column(
            label("PATIENT", "caption"), row(self.picker, self.register), self.conditions, spacing=6
        )
        top = row(card(who, 12), card(column(self.connection, STRETCH), 12), spacing=12)
        for place in (0, 1):
            top.setStretch(place, 1)
        plot = card(column(self._plot), 8)
        guide, outcome = card(column(self.guide), 16), card(column(self._outcome), 16)
        guide.setMinimumHeight(262)
        side = holder(column(guide, outcome, spacing=12, grow=outcome))
        side.setFixedWidth(336)
        body = row(column(top, plot, spacing=12, grow=plot), side, spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def _open(self) -> None:
        self.setEnabled(True)
        self.picker.setFocus()
        if self._session.home.demo:
            self._looking_up.start(
                lambda _: self._session.records.patients.find(limit=1),
                lambda found: self.picker.choose(next(iter(found), None)),
            )
            self.connection.dial()

    def _take_unknown(self, code: str) -> None:
        if not self._session.outage:
            self.registration.register(code)
            return
        try:
            self.picker.choose(Patient(code, id="").checked())
        except UserError as error:
            self.banner.error(str(error))

    def _follow_records(self) -> None:
        """The patient may have been erased, or the test blinded or moved, on another page."""
        patient, shown, session = self.picker.patient, self.finished, self._session

        def look_up(_: Progress) -> tuple[Patient | None, list[FiledTest]]:
            assert patient
            return session.records.patients.with_id(patient.id), session.records.tests.of(patient)

        def show(current: Patient | None, tests: list[FiledTest]) -> None:
            if (self.picker.patient, self.finished) != (patient, shown) or session.testing:
                return
            if current is None or (current != patient and not shown):
                self.picker.choose(current)
            elif shown and (test := next((t for t in tests if t.id == shown.id), None)):
                self.finished, self._why_unfiled = test, ""
                self.result.show_test(test)
            elif not self._why_unfiled:
                self._clear_result()

        if patient and patient.id:
            self._looking_up.start(look_up, lambda found: show(*found))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.guide.press_if_primary()
        else:
            super().keyPressEvent(event)

    def _start(self) -> None:
        link, patient = self.connection.link, self.picker.patient
        if link and patient and not self._test.running:
            self.banner.clear()
            self._session.testing = True
            self.setFocus()  # a stray space bar must not press Stop
            station, conditions = self._session.station, self.conditions.conditions
            self._test.start(
                lambda _: station.run_test(link, patient, conditions), self._show_result
            )
            self.refresh()

    def _show_result(self, outcome: "Outcome") -> None:
        self.finished, recording = outcome.test, outcome.recording
        self._why_unfiled = outcome.why_unfiled
        self._ran_whole = recording.interruption is None
        self.result.show_test(self.finished)
        self.traces.show_recording(recording)
        self._drawn = None

    def _test_ended(self) -> None:
        self._session.testing = False
        self._session.records_changed.emit()
        if self._why_unfiled:
            self._session.poll()
        self.refresh()

    def _clear_result(self) -> None:
        self.finished = None
        self._drawn = None

    def _next_patient(self) -> None:
        self.picker.choose(None)
        self.picker.setFocus()
        self.refresh()

    def refresh(self) -> None:
        self.connection.refresh()
        for widget in (self.picker, self.conditions):
            widget.setEnabled(not self._session.testing)
        self.register.setEnabled(not (self._session.testing or self._session.outage))
        self._outcome.setCurrentIndex(self.finished is not None)
        self._describe_model()
        self._guide()
        self._draw()

    def _describe_model(self) -> None:
        session = self._session
        if not session.is_open or session.model_job.running:
            name, facts = "Loading…", ""
        elif session.outage:
            name, facts = "Not now", "Tests get their results when they are filed."
        elif model := session.station.model_in_use():
            name, facts = model.card.name, validated(model.card)
        else:
            name, facts = (
                "None",
                "Tests are recorded, and get no result. Add a model on the Models page.",
            )
        self._model_name.setText(name)
        self._model_facts.setText(facts)

    def _guide(self) -> None:
        link, offer = self.connection.link, self.guide.offer
        test = link and link.test
        if link and test:
            self.guide.show_progress(link.profile, test.phase, test.seconds_left)
            stop = lambda: link.end_test("The operator stopped the test.")  # noqa: E731
            offer(test.phase.name.title(), test.phase.prompt, "Stop test", stop, primary=False)
            return
        self.guide.show_progress(
            link.profile if link else None, whole=bool(self.finished) and self._ran_whole
        )
        if self._session.testing:
            offer("One moment", "", "Stop test", None, primary=False)
        elif self.finished and self.finished.result.is_refusal:
            prompt = "The test is saved. Mend what the reason below names, and test again."
            offer("No result", prompt, "Repeat the test", self._clear_result)
        elif self.finished and self._why_unfiled:
            prompt = f"{self._why_unfiled} The test is safe on this PC, and waits to be filed."
            offer("Kept in the journal", prompt, "Next patient", self._next_patient)
        elif self.finished:
            offer(
                "Test saved",
                "It is filed with the patient's other tests.",
                "Next patient",
                self._next_patient,
            )
        elif not self.picker.patient and self._session.outage:
            prompt = "Type the whole study code with care: it cannot be looked up now."
            offer(
                "Who is being tested?",
                prompt,
                "Use this code",
                lambda: self._take_unknown(self.picker.text()),
            )
        elif not self.picker.patient:
            register = lambda: self.registration.register(self.picker.text())  # noqa: E731
            offer(
                "Who is being tested?",
                "Search for the patient, or register a new one.",
                "Register a patient…",
                register,
            )
        elif link is None:
            offer(
                "Connect the instrument",
                "Switch it on, and choose its port.",
                "Connect",
                self.connection.dial,
            )
        elif not self.connection.ready:
            offer("Connecting…", "Waiting for the instrument's first readings.", "Start test", None)
        elif self._session.model_job.running:
            offer("Loading the model…", "This takes a few seconds.", "Start test", None)
        elif (consent := self.picker.patient.consent) in (Consent.REFUSED, Consent.WITHDRAWN):
            prompt = "If the patient now agrees, record that on the Patients page first."
            offer(f"Consent is {consent}", prompt, "Next patient", self._next_patient)
        else:
            offer("Ready", Phase.BASELINE.prompt, "Start test", self._start)

    def _draw(self) -> None:
        link = self.connection.link
        live = link is not None and link.state in (State.READY, State.TESTING)
        self._plot.setCurrentIndex(live or self.finished is not None)
        if not link or not live or self.finished or not self.isVisible():
            return
        test = link.test
        if self._drawn == (test, link.frames_received) or (self._session.testing and not test):
            return
        self._drawn = (test, link.frames_received)
        if test:
            recording = test.frames.recording()
            planned = sum(map(link.profile.seconds, Phase))
            self.traces.show_recording(
                recording, (0, max(planned, sum(map(recording.duration, Phase))))
            )
        else:
            self.traces.show_recording(link.recent(), (-MONITOR_SECONDS, 0))
