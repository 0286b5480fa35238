"""The Test page: patient and instrument above, the plot beside the guide and the result."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from device.link.link import Link, State
from device.profile import Phase
from engine.records.entries import Control, FiledTest
from gui.jobs import Job
from gui.pages.bench.connection import Connection
from gui.pages.bench.guide import Guide
from gui.pages.bench.intake import Intake
from gui.pages.bench.monitor import Monitor
from gui.pages.bench.outcome import OutcomePanel
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.layouts import STRETCH, card, column, holder, lay_out_page, row

if TYPE_CHECKING:
    from engine.lab.bench import Outcome

_REDRAW_MILLISECONDS = 30
_CONTROL_PROMPTS = {
    Control.BLANK: "Keep the inlet on clean air throughout.",
    Control.REFERENCE: "Keep the inlet on clean air, and have the reference gas ready.",
}


class LivePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self.banner = Banner()
        self._test, self._foreseeing = (
            Job(self, self.banner.error),
            Job(self, lambda _: session.poll()),
        )
        self._foreseen: tuple[Link | None, str] = (None, "")
        self._stale, self._accepted = False, ""
        self.intake, self.connection = Intake(session), Connection(session)
        self.monitor, self.guide = Monitor(session.memory), Guide()
        self.outcome = OutcomePanel(session)
        # A shortcut, as whatever was last clicked would take these keys for itself.
        self._sample_keys = QShortcut(self)
        self._sample_keys.setKeys([QKeySequence(key) for key in ("Space", "Return", "Enter")])
        self._sample_keys.setAutoRepeat(False)
        self._sample_keys.activated.connect(self.guide.press_if_primary)
        self._lay_out()
        self.intake.changed.connect(self._clear_result)
        self.intake.failed.connect(self.banner.error)
        self.connection.told.connect(self.banner.tell)
        self._test.ended.connect(self._test_ended)
        session.opened.connect(self._open)
        for signal in (session.records_changed, session.models_changed):
            signal.connect(self._foresee_again)
        session.interrupted.connect(self._offer_interrupted)
        self._timer = QTimer(
            self, interval=_REDRAW_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def _lay_out(self) -> None:
        top = row(
            *(card(column(part, STRETCH), 12) for part in (self.intake, self.connection)),
            spacing=12,
        )
        for place in (0, 1):
            top.setStretch(place, 1)
        plot = card(column(self.monitor), 8)
        guide, outcome = card(column(self.guide), 16), card(column(self.outcome), 16)
        guide.setMinimumHeight(262)
        side = holder(column(guide, outcome, spacing=12, grow=outcome))
        side.setFixedWidth(336)
        body = row(column(top, plot, spacing=12, grow=plot), side, spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def _open(self) -> None:
        self.setEnabled(True)
        self.intake.picker.setFocus()
        if self._session.home.demo:
            self.connection.dial()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.guide.press_if_primary()
        else:
            super().keyPressEvent(event)

    def _offer_interrupted(self, test: FiledTest) -> None:
        if not (self._session.testing or self.outcome.test):
            self.intake.picker.choose(test.patient)
            self.outcome.show_test(test)
            self._test.start(
                lambda _: self._session.records.tests.recording(test.id), self.monitor.hold
            )

    def _start(self) -> None:
        link, station = self.connection.link, self._session.lab
        whom, conditions = self.intake.whom, self.intake.conditions.conditions
        if not link or not whom or self._test.running:
            return
        self.banner.clear()
        self._session.testing = True
        self.setFocus()  # a stray space bar must not press Stop
        if isinstance(whom, Control):
            self._test.start(lambda _: station.bench.run_control(link, whom), self._show_control)
        else:
            self._test.start(
                lambda _: station.bench.run_test(link, whom, conditions), self._show_result
            )
        self.refresh()

    def _show_control(self, verdict: tuple[str, bool]) -> None:
        self.banner.tell(verdict[0], "" if verdict[1] else "warn")
        self.intake.clear()

    def _show_result(self, outcome: Outcome) -> None:
        self.outcome.show_test(outcome.test, outcome.why_unfiled)
        self.monitor.hold(outcome.recording)

    def _test_ended(self) -> None:
        self._session.testing = False
        self.refresh()
        self._session.records_changed.emit()
        if self.outcome.why_unfiled:
            self._session.poll()

    def _clear_result(self) -> None:
        self.outcome.show_test(None)

    def _next_patient(self) -> None:
        self.intake.clear()
        self.refresh()

    def refresh(self) -> None:
        self.connection.refresh()
        link = self.connection.link
        self._sample_keys.setEnabled(bool(link and (test := link.test) and test.awaits_operator))
        self.intake.refresh()
        self.outcome.refresh()
        self.monitor.follow(
            link,
            holding=self.outcome.test is not None
            or (self._session.testing and not (link and link.test)),
        )
        if not (link and self._guide_through_test(link)):
            shown = self.outcome.test
            self.guide.show_progress(
                link.profile if link else None, whole=bool(shown) and self.monitor.is_whole
            )
            if self._session.testing:
                self.guide.offer("One moment", "", "Stop test", None, primary=False)
            elif shown:
                self._guide_after(shown)
            else:
                self._guide_before(link)

    def _guide_through_test(self, link: Link) -> bool:
        if not (test := link.test):
            return False
        stop = lambda: link.end_test("The operator stopped the test.")  # noqa: E731
        prompt, whom = test.phase.prompt, self.intake.whom
        if isinstance(whom, Control):
            blank = whom is Control.BLANK
            prompt = (
                _CONTROL_PROMPTS[whom] if blank else prompt.replace("breath bag", "reference gas")
            )
        if test.awaits_operator:
            self.guide.show_progress(link.profile, test.phase, None)
            prompt = (
                f"{Phase.SAMPLE.prompt} Press Enter or Space as you do."
                if whom is not Control.BLANK
                else prompt
            )
            self.guide.offer(
                "Baseline done",
                prompt,
                "Begin the sample",
                link.begin_sample,
                other=("Stop test", stop),
            )
            return True
        if (share := self.monitor.recovered) is not None:
            prompt = f"Remove the bag.\nSensors recovered: {share:.0%}"
        self.guide.show_progress(link.profile, test.phase, test.seconds_left)
        self.guide.offer(test.phase.name.title(), prompt, "Stop test", stop, primary=False)
        return True

    def _guide_after(self, test: FiledTest) -> None:
        offer, next_one = self.guide.offer, ("Next patient", self._next_patient)
        if test.result.is_refusal:
            prompt = "This one is saved. First mend what the reason below names."
            offer("Repeat the test", prompt, "Repeat the test", self._clear_result, other=next_one)
        elif why := self.outcome.why_unfiled:
            offer(
                "Kept in the journal",
                f"{why} The test is safe on this PC, and waits to be filed.",
                *next_one,
            )
        else:
            offer("Test saved", "It is filed with the patient's other tests.", *next_one)

    def _why_no_result(self, link: Link) -> str | None:
        """None until it is known. Empty once the operator has accepted it."""

        def take(why: str) -> None:
            self._foreseen, self._stale = (link, why), False

        known = self._foreseen[1] if self._foreseen[0] is link else None
        if self._session.outage:
            return ""
        if (self._stale or known is None) and not self._foreseeing.running:
            self._foreseeing.start(
                lambda _: self._session.lab.instruments.why_no_result(link.profile), take
            )
        return "" if known == self._accepted else known

    def _foresee_again(self) -> None:
        self._foreseeing.disown()
        self._stale = True

    def _accept(self, why: str | None) -> None:
        self._accepted = why or ""

    def _guide_before(self, link: Link | None) -> None:
        offer, whom, intake = self.guide.offer, self.intake.whom, self.intake
        if not whom and self._session.outage:
            prompt = "Type the whole study code with care: it cannot be looked up now."
            offer("Who is being tested?", prompt, "Use this code", intake.take_typed)
        elif not whom:
            prompt = "Search for the patient, or register a new one."
            offer("Who is being tested?", prompt, "Register a patient…", intake.take_typed)
        elif not isinstance(whom, Control) and whom.objects:
            prompt = "If the patient now agrees, record that on the Patients page first."
            offer(f"Consent is {whom.consent}", prompt, "Next patient", self._next_patient)
        elif not isinstance(whom, Control) and not whom.consent:
            prompt = "No test starts without it. Has the patient agreed to take part?"
            title, next_one = "Consent is not recorded", ("Next patient", self._next_patient)
            offer(title, prompt, "Consent is given", intake.record_consent, False, next_one)
        elif link is None:
            prompt, connection = "Switch it on, and choose its port.", self.connection
            new = ("Set up a new instrument…", connection.ask_for_set_up)
            offer("Connect the instrument", prompt, "Connect", connection.dial, other=new)
        elif link.says and not self.connection.ready:
            prompt = f"No readings yet. It says:\n{link.says}"
            offer("Waiting for the instrument…", prompt, "Start test", None)
        elif link.state is State.RECONNECTING:
            offer(
                "Reconnecting…",
                "Check the cable and the power. It goes on by itself.",
                "Start test",
                None,
            )
        elif not self.connection.ready:
            offer("Connecting…", "Waiting for the instrument's first readings.", "Start test", None)
        elif self._session.model_job.running:
            offer("Loading the model…", "This takes a few seconds.", "Start test", None)
        elif not isinstance(whom, Control) and (why := self._why_no_result(link)) != "":
            other = ("Record without a result", lambda: self._accept(why)) if why else None
            offer(
                "No result can be given" if why else "One moment",
                why or "",
                "Start test",
                None,
                other=other,
            )
        elif obstacle := self.monitor.obstacle:
            anyway = ("Start anyway", self._start) if obstacle.may_override else None
            offer(obstacle.title, obstacle.advice, "Start test", None, other=anyway)
        else:
            prompt = _CONTROL_PROMPTS[whom] if isinstance(whom, Control) else Phase.BASELINE.prompt
            offer("Ready", f"The baseline is steady. {prompt}", "Start test", self._start)
