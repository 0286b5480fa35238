"""The live plot, with the instrument's vitals below it."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QStackedWidget

from device.link.link import Link
from device.link.sequence import BreathTest
from device.messages import Message
from device.profile import Phase
from device.recording import Recording
from gui.pages.bench.vitals import Vitals
from gui.widgets.layouts import column, holder
from gui.widgets.placeholder import Placeholder
from gui.widgets.trace_view import TraceView


class Monitor(QStackedWidget):
    def __init__(self, memory: QSettings) -> None:
        super().__init__()
        self.traces, self.vitals = TraceView(memory), Vitals()
        self.addWidget(Placeholder(Message("bench.no_instrument"), Message("bench.how_to_connect")))
        self.addWidget(holder(column(self.traces, self.vitals, spacing=2, grow=self.traces)))
        self._drawn: object = None
        self._followed: BreathTest | None = None

    def hold(self, recording: Recording) -> None:
        """A finished test, which stays while `follow` is told to hold."""
        # What was thinned while it grew need not be thinned again.
        test = self._followed
        same = test and test.finished.done() and test.finished.result() is recording
        self.traces.show_recording(recording, growing=test if same else None)
        self._drawn = None

    def follow(self, link: Link | None, holding: bool) -> None:
        """`link` is one that delivers readings."""
        self.setCurrentIndex(bool(link) or holding)
        self.vitals.setVisible(bool(link))
        if not link:
            return
        test = link.test
        if holding or not self.isVisible() or self._drawn == (test, link.frame_rate.frames):
            return
        self._drawn = (test, link.frame_rate.frames)
        if not test:
            self.traces.show_recording(link.recent(), (-link.profile.monitor_seconds, 0))
            return
        self._followed, recording = test, test.frames.recording()
        assert recording.time is not None
        ahead = sum(link.profile.seconds(phase) for phase in Phase if phase > test.phase)
        end = max(link.profile.test_seconds, recording.time[-1:].sum() + test.seconds_left + ahead)
        # In whole seconds, or each frame's jitter would have the axis redrawn.
        self.traces.show_recording(recording, (0, round(end) or end), growing=test)
