"""The Test page: patient and instrument above, traces beside the guide and the result."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.link import MONITOR_SECONDS, State
from device.profile import Phase
from device.recording import Recording
from engine.records.entries import FiledTest
from gui.jobs import Job
from gui.live.connection import Connection
from gui.live.guide import Guide
from gui.patients.picker import PatientPicker
from gui.patients.registration import Registration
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

_REDRAW_MILLISECONDS = 30


class LivePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self.finished: FiledTest | None = None
        self._ran_whole = False
        self._drawn: object = None
        self.banner = Banner()
        self._test, self._greeting = Job(self, self.banner.error), Job(self, self.banner.error)
        self.picker = PatientPicker(session)
        self.registration = Registration(session, self)
        self.register = button("Register…", self.registration.begin)
        self.connection = Connection(session)
        self.traces, self.guide, self.result = Traces(), Guide(), ResultView()
        self._model_name, self._model_facts = (
            label(role="heading", wrap=True),
            label(role="muted", wrap=True),
        )
        self._plot, self._outcome = QStackedWidget(), QStackedWidget()
        self._lay_out()
        self.picker.changed.connect(self._clear_result)
        self.picker.unknown.connect(self.registration.begin)
        self.registration.registered.connect(self.picker.choose)
        self.connection.failed.connect(self.banner.error)
        self._test.ended.connect(self._test_ended)
        session.opened.connect(self._open)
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
            label("PATIENT", "caption"), STRETCH, row(self.picker, self.register), spacing=0
        )
        top = row(card(who, 12), card(column(self.connection), 12), spacing=12)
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
            records = self._session.station.records
            self._greeting.start(lambda _: records.find_patients(limit=1)[0], self.picker.choose)
            self.connection.dial()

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
            self._test.start(
                lambda _: self._session.station.run_test(link, patient), self._show_result
            )
            self.refresh()

    def _show_result(self, outcome: tuple[FiledTest, Recording]) -> None:
        self.finished, recording = outcome
        self._ran_whole = recording.interruption is None
        self.result.show_test(self.finished)
        self.traces.show_recording(recording)
        self._drawn = None

    def _test_ended(self) -> None:
        self._session.testing = False
        self._session.records_changed.emit()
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
        for widget in (self.picker, self.register):
            widget.setEnabled(not self._session.testing)
        self._outcome.setCurrentIndex(self.finished is not None)
        self._describe_model()
        self._guide()
        self._draw()

    def _describe_model(self) -> None:
        session = self._session
        if not session.is_open or session.model_job.running:
            name, facts = "Loading…", ""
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
        elif self.finished and self.finished.assessment.is_refusal:
            prompt = "The test is saved. Mend what the reason below names, and test again."
            offer("No result", prompt, "Repeat the test", self._clear_result)
        elif self.finished:
            offer(
                "Test saved",
                "It is filed with the patient's other tests.",
                "Next patient",
                self._next_patient,
            )
        elif not self.picker.patient:
            register = lambda: self.registration.begin(self.picker.text())  # noqa: E731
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
