"""The Test page: patient and instrument above, the plot beside the guide and the result."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from device.link.link import State
from engine.lab.bench_state import Action, BenchState, ControlOutcome, Outcome
from gui.jobs import Job
from gui.pages.bench.connection import Connection
from gui.pages.bench.guide import Guide
from gui.pages.bench.intake import Intake
from gui.pages.bench.monitor import Monitor
from gui.pages.bench.outcome import OutcomePanel
from gui.pages.patients.value_inputs import is_enter
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.layouts import STRETCH, card, column, even_row, holder, lay_out_page, row

_REDRAW_MILLISECONDS = 30
_JUDGING_SECONDS = 0.25
_SCANNING_SECONDS = 0.3


class BenchPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self.banner = Banner()
        self._test = Job(self, self.banner.error)
        self._foreseeing = Job(self, lambda _: session.poll())
        self.state, self._judged_at = BenchState(covers_results=not session.home.demo), 0.0
        self._typed_at = 0.0
        self.intake, self.connection = Intake(session), Connection(session)
        self.monitor, self.guide = Monitor(session.memory), Guide(self.take)
        self.outcome = OutcomePanel(session, self.state)
        # A shortcut, as whatever was last clicked would take these keys for itself.
        self._sample_keys = QShortcut(self)
        self._sample_keys.setKeys([QKeySequence(key) for key in ("Space", "Return", "Enter")])
        self._sample_keys.setAutoRepeat(False)
        self._sample_keys.activated.connect(self.guide.press_if_primary)
        self._lay_out()
        self.intake.changed.connect(self.state.clear_outcome)
        self.intake.conditions.finished.connect(self._leave_form)
        self.intake.failed.connect(self.banner.error)
        self.connection.told.connect(self.banner.tell)
        self._test.ended.connect(self._test_ended)
        session.opened.connect(self._open)
        for signal in (session.records_changed, session.models_changed):
            signal.connect(self._foresee_again)
        session.locked.connect(self.state.cover)
        session.interrupted.connect(self._offer_interrupted)
        self._timer = QTimer(
            self, interval=_REDRAW_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def _lay_out(self) -> None:
        cards = (card(column(part, STRETCH), 12) for part in (self.intake, self.connection))
        top = even_row(*cards, spacing=12)
        plot = card(column(self.monitor), 8)
        guide, outcome = card(column(self.guide), 16), card(column(self.outcome), 16)
        guide.setMinimumHeight(262)
        side = holder(column(guide, outcome, spacing=12, grow=outcome))
        side.setFixedWidth(336)
        details = card(column(self.intake.conditions), 12)
        body = row(column(top, details, plot, spacing=12, grow=plot), side, spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def _open(self) -> None:
        self.setEnabled(True)
        self.intake.picker.setFocus()
        if self._session.home.demo:
            self.connection.open_link()

    def forget(self) -> None:
        """For the next person at the window. A running test goes on."""
        self.banner.clear()
        if not self._session.testing:
            self.intake.clear()
            self.intake.conditions.clear()
        self.refresh()

    def _leave_form(self) -> None:
        self._typed_at = time.monotonic()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A scanner's Enter follows its other keys at once, and takes no step."""
        if not is_enter(event) or event.isAutoRepeat():
            self._typed_at = time.monotonic()
            super().keyPressEvent(event)
        elif time.monotonic() - self._typed_at > _SCANNING_SECONDS:
            self.guide.press_if_primary()

    def _breathe_again(self) -> None:
        self.state.clear_outcome()
        self.intake.await_values()

    def _offer_interrupted(self, outcome: Outcome) -> None:
        if not (self.state.running or self.state.outcome):
            self.intake.picker.choose(outcome.test.patient)
            self._show(outcome)

    def take(self, action: Action) -> None:
        state, intake, connection = self.state, self.intake, self.connection
        deeds: dict[Action, Callable[[], None]] = {
            Action.REGISTER: intake.take_typed,
            Action.USE_CODE: intake.take_typed,
            Action.RECORD_CONSENT: intake.record_consent,
            Action.CONNECT: connection.open_link,
            Action.SET_UP: connection.ask_for_set_up,
            Action.RECORD_WITHOUT_RESULT: state.accept_no_result,
            Action.START: self._start,
            Action.START_ANYWAY: lambda: self._start(anyway=True),
            Action.BEGIN_SAMPLE: state.begin_sample,
            Action.STOP: state.stop,
            Action.REPEAT: self._breathe_again,
            Action.SECOND_BREATH: self._breathe_again,
            Action.NEXT_PATIENT: intake.clear,
        }
        self._update_state()
        if state.step.allows(action):  # the step may have changed since it was drawn
            deeds[action]()
        self.refresh()

    def _start(self, anyway: bool = False) -> None:
        form = self.intake.conditions
        start = self.state.start(form.conditions, anyway, form.note.text())
        self.banner.clear()
        self._session.testing = True
        self.setFocus()  # a stray space bar must not press Stop
        self._test.start(lambda _: self._session.lab.bench.run(start), self._show)

    def _show(self, outcome: Outcome | ControlOutcome) -> None:
        if isinstance(outcome, ControlOutcome):
            self.banner.tell(outcome.message, "" if outcome.is_well else "warn")
            self.intake.clear()
        else:
            self.state.outcome = outcome
            self.monitor.hold(outcome.recording)

    def _test_ended(self) -> None:
        self.state.end()
        self._session.testing = False
        self.refresh()
        self._session.records_changed.emit()
        if self.state.outcome and self.state.outcome.why_unfiled:
            self._session.poll()

    def _foresee_again(self) -> None:
        self._foreseeing.disown()
        self.state.outdate_foresight()

    def _update_state(self) -> None:
        state, session = self.state, self._session
        state.subject, state.records_away = self.intake.subject, bool(session.outage)
        state.loading_model = not session.is_open or session.model_job.running
        state.definition, state.values = (
            session.status.definition,
            self.intake.conditions.values.values,
        )
        state.follow(self.connection.link)
        if (profile := state.profile_to_foresee) and not self._foreseeing.running:
            self._foreseeing.start(
                lambda _: session.lab.instruments.why_no_result(profile),
                lambda why: state.foresee(profile, why),
            )

    def refresh(self) -> None:
        self.connection.refresh()
        self._update_state()
        state, link = self.state, self.state.link
        live = link if link and link.state in (State.READY, State.TESTING) else None
        if live and time.monotonic() - self._judged_at > _JUDGING_SECONDS:
            self._judged_at = time.monotonic()
            state.judge()
            self.monitor.vitals.follow(live)
        step, test, outcome = state.step, link.test if link else None, state.outcome
        self._sample_keys.setEnabled(step.allows(Action.BEGIN_SAMPLE))
        self.intake.refresh(outcome is not None)
        self.outcome.refresh()
        self.monitor.follow(live, holding=bool(outcome or (state.running and not test)))
        is_whole = bool(outcome and not outcome.recording.interruption)
        self.guide.show_progress(link.profile if link else None, test, is_whole)
        self.guide.show_step(step)
