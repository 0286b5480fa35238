"""The choice of a profile and a port, which holds the link to them."""

__lazy_modules__ = ["engine.base.awake"]

import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from device.link.link import Link, State
from device.messages import Message
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from engine.base.awake import awake
from engine.base.origins import storage_refusal
from engine.base.progress import Progress
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.inputs import Choice
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.port_choice import SIMULATOR, PortChoice

_SPEEDS = (1, 5, 10, 50)


def _stay_awake(link: Link, progress: Progress) -> None:
    """Sleep would cut the sensors' power, and their warm-up would begin again."""
    with awake():
        while link.state is not State.CLOSED:
            progress.check()
            time.sleep(0.1)


class Connection(QWidget):
    """The panel that connects an instrument. No port is opened until the user has chosen it."""

    told = Signal(str, str)
    """A message and its tone."""
    set_up_wanted = Signal(str)
    """For the instrument on this port."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.link: Link | None = None
        self._simulator: Simulator | None = None
        self._problem: str | None = None
        self._waking = Job(self, lambda message: self.told.emit(message, "warn"))
        self.port = PortChoice(with_simulator=session.home.demo)
        self.profile = Choice(lambda: session.profiles.choose(self.profile.value or ""))
        self.speed = QComboBox()
        for speed in _SPEEDS:
            title = Message("bench.speed", speed=speed) if speed > 1 else Message("bench.real_time")
            self.speed.addItem(title, speed)
        self.speed.setCurrentIndex(self.speed.findData(10))
        self.speed.currentIndexChanged.connect(self._set_speed)
        self.toggle = button("", lambda: self.close_link() if self.link else self.open_link())
        self.toggle.setMinimumWidth(104)
        self.status = label()
        heading = row(label(Message("bench.instrument_caption"), "caption"), STRETCH, self.status)
        port = row(self.port, self.toggle, grow=self.port)
        self.setLayout(
            column(heading, port, row(self.profile, self.speed, grow=self.profile), spacing=6)
        )
        session.profiles.changed.connect(self._offer_profiles)
        self._offer_profiles()

    @property
    def ready(self) -> bool:
        return self.link is not None and self.link.state is State.READY

    def _offer_profiles(self) -> None:
        profiles, session = self._session.profiles, self._session
        nothing = "" if profiles.current else Message("bench.choose_profile")
        self.profile.offer(profiles.names, profiles.chosen, nothing)
        if self.link and not session.testing and self.link.chosen != profiles.current:
            self.close_link()
        self.port.choose(str(session.memory.value("port", SIMULATOR * session.home.demo)))

    def _set_speed(self) -> None:
        if self._simulator:
            self._simulator.speed = self.speed.currentData()

    def open_link(self) -> None:
        port, profile = self.port.port, self._session.profiles.current
        if not port or not profile:
            self.told.emit(Message("bench.choose_port" if profile else "bench.set_up_first"), "bad")
            self.port.setFocus()
            return
        self.told.emit("", "")
        self._session.memory.setValue("port", port)
        if port == SIMULATOR:
            self._simulator = self._simulator or Simulator(Synthetic())
            self._set_speed()
            port = self._simulator.port
        self.link, self._problem = Link(port, profile), None
        self._waking.start(partial(_stay_awake, self.link), lambda _: None)

    def ask_for_set_up(self) -> None:
        self.set_up_wanted.emit("" if self.port.port == SIMULATOR else self.port.port)

    def close_link(self) -> None:
        """The link stays until its thread has let go of the port; `refresh` then drops it."""
        if self.link:
            self.link.close(wait=False)

    def shut_down(self) -> None:
        if self.link:
            self.link.close()
        if self._simulator:
            self._simulator.close()

    def _pass_on_news(self, link: Link) -> None:
        if link.problem != self._problem:
            self._problem = link.problem
            self.told.emit(link.problem or "", "bad")
        while link.notices:
            self.told.emit(link.notices.popleft(), "warn")
        if self.ready and (refusal := storage_refusal(self._session.home.demo, link.origin)):
            self._problem = link.problem = None
            self.told.emit(refusal, "bad")
            self.close_link()

    def refresh(self) -> None:
        if link := self.link:
            closed = link.state is State.CLOSED
            self._pass_on_news(link)
            if closed and link.needs_set_up:
                self.told.emit("", "")
                self.set_up_wanted.emit(link.port)
            link = self.link = None if closed else link
        if link is None:
            text, tone = Message("bench.not_connected"), "muted"
        elif link.state in (State.CONNECTING, State.RECONNECTING):
            text, tone = Message(f"bench.link.{link.state.name.lower()}"), "warn"
        elif link.profile.sensors != link.chosen.sensors:
            text, tone = Message("bench.connected_to_simulator"), "good"
        else:
            text, tone = Message("bench.connected"), "good"
        self.status.setText(text)
        restyle(self.status, tone=tone)
        self.toggle.setText(Message("bench.disconnect" if link else "bench.action.connect"))
        self.toggle.setEnabled(not self._session.testing)
        for field in (self.port, self.profile):
            field.setEnabled(link is None)
        self.speed.setVisible(self.port.port == SIMULATOR)
