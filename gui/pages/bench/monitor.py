"""The live plot with the instrument's vitals below it, and what they say about starting."""

import time

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QStackedWidget

from device.link.link import Link, State
from device.link.sequence import BreathTest
from device.profile import Phase
from device.recording import Recording
from engine.signals.readiness import Obstacle, Readiness, Recovery
from gui.pages.bench.vitals import Vitals
from gui.widgets.layouts import column, holder
from gui.widgets.placeholder import Placeholder
from gui.widgets.trace_view import TraceView

_JUDGING_SECONDS = 0.25
_NOT_YET_JUDGED = Obstacle("Watching the baseline…", "")


class Monitor(QStackedWidget):
    def __init__(self, memory: QSettings) -> None:
        super().__init__()
        self.traces, self.vitals = TraceView(memory), Vitals()
        self.addWidget(
            Placeholder("No instrument connected", "Choose its port above, and press Connect.")
        )
        self.addWidget(holder(column(self.traces, self.vitals, spacing=2, grow=self.traces)))
        self.obstacle: Obstacle | None = _NOT_YET_JUDGED
        self.recovered: float | None = None
        """During the purge."""
        self.is_whole = False
        self._readiness: Readiness | None = None
        self._recovery: Recovery | None = None
        self._judged_at = 0.0
        self._drawn: object = None
        self._followed: BreathTest | None = None

    def hold(self, recording: Recording) -> None:
        """A finished test, which stays while `follow` is told to hold."""
        self.is_whole = recording.interruption is None
        # What was thinned while it grew need not be thinned again.
        test = self._followed
        same = test and test.finished.done() and test.finished.result() is recording
        self.traces.show_recording(recording, growing=test if same else None)
        self._drawn = None

    def follow(self, link: Link | None, holding: bool) -> None:
        live = link is not None and link.state in (State.READY, State.TESTING)
        self.setCurrentIndex(live or holding)
        self.vitals.setVisible(live)
        if not link or link.state is not State.READY:
            self.obstacle = _NOT_YET_JUDGED
        if not link or not live:
            return
        if time.monotonic() - self._judged_at > _JUDGING_SECONDS:
            self._judged_at = time.monotonic()
            self._judge(link)
        test = link.test
        if holding or not self.isVisible() or self._drawn == (test, link.pace.frames):
            return
        self._drawn = (test, link.pace.frames)
        if not test:
            self.traces.show_recording(link.recent(), (-link.profile.monitor_seconds, 0))
            return
        self._followed, recording = test, test.frames.recording()
        assert recording.time is not None
        ahead = sum(link.profile.seconds(phase) for phase in Phase if phase > test.phase)
        end = max(link.profile.test_seconds, recording.time[-1:].sum() + test.seconds_left + ahead)
        # In whole seconds, or each frame's jitter would have the axis redrawn.
        self.traces.show_recording(recording, (0, round(end) or end), growing=test)

    def _judge(self, link: Link) -> None:
        test = link.test
        self.vitals.follow(link)
        if not self._readiness or self._readiness.link is not link:
            self._readiness = Readiness(link)
        if not test:
            self.obstacle = self._readiness.obstacle()
        if test and test.phase is Phase.PURGE:
            recording = test.frames.recording()
            self._recovery = self._recovery or Recovery(recording)
            self.recovered = self._recovery.share(recording)
        else:
            self._recovery = self.recovered = None
