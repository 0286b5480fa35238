"""Choosing a port and holding the link to it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from device.errors import UserError
from device.link import Link, State, available_ports
from device.profile import load_profile
from device.simulator import Simulator
from device.sources import Synthetic
from engine.origins import storage_refusal
from gui.jobs import Job
from gui.session import Session
from gui.widgets import STRETCH, button, column, label, restyle, row

SIMULATOR = "Built-in simulator"
SPEEDS = {"Real time": 1, "5× speed": 5, "10× speed": 10, "50× speed": 50}


class _Ports(QComboBox):
    opening = Signal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()


class Connection(QWidget):
    """No port is opened until the user has chosen it."""

    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.link: Link | None = None
        self._simulator: Simulator | None = None
        self._listing = Job(self, self.failed.emit)
        self.port = _Ports(editable=True, minimumContentsLength=18)
        self.port.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if field := self.port.lineEdit():
            field.setPlaceholderText("Choose or type a port")
        self.port.opening.connect(self._list_ports)
        self.speed = QComboBox()
        self.speed.addItems(list(SPEEDS))
        self.speed.setCurrentText("10× speed")
        self.speed.currentIndexChanged.connect(self._set_speed)
        self.toggle = button("Connect", lambda: self.hang_up() if self.link else self.dial())
        self.toggle.setMinimumWidth(104)
        self.status = label()
        caption = row(label("INSTRUMENT", "caption"), STRETCH, self.status)
        self.setLayout(
            column(caption, row(self.port, self.speed, self.toggle, grow=self.port), spacing=6)
        )
        remembered = str(session.memory.value("port", ""))
        self.port.setEditText(SIMULATOR if session.home.demo else remembered)
        self._list_ports()

    @property
    def ready(self) -> bool:
        return self.link is not None and self.link.state is State.READY

    def _list_ports(self) -> None:
        def show(ports: list[tuple[str, str]]) -> None:
            typed = self.port.currentText()
            self.port.clear()
            self.port.addItems([SIMULATOR] * self._session.home.demo)
            for name, description in ports:
                self.port.addItem(
                    name if description in ("n/a", name) else f"{name} · {description}"
                )
            self.port.setCurrentIndex(self.port.findText(typed))
            self.port.setEditText(typed)

        self._listing.start(lambda _: available_ports(), show)

    def _set_speed(self) -> None:
        if self._simulator:
            self._simulator.speed = SPEEDS[self.speed.currentText()]

    def dial(self) -> None:
        port = self.port.currentText().partition(" · ")[0].strip()
        try:
            if not port:
                raise UserError("Choose the instrument's port, or type its name, such as COM3.")
            profile = load_profile(folder=self._session.home.profiles)
        except UserError as error:
            self.failed.emit(str(error))
            self.port.setFocus()
            return
        self.failed.emit("")
        if port == SIMULATOR:
            self._simulator = self._simulator or Simulator(Synthetic())
            self._set_speed()
            port = self._simulator.port
        else:
            self._session.memory.setValue("port", port)
        self.link = Link(port, profile)

    def hang_up(self) -> None:
        """The link stays until its thread has let go of the port; `refresh` then drops it."""
        if self.link:
            self.link.close(wait=False)

    def shut_down(self) -> None:
        if self.link:
            self.link.close()
        if self._simulator:
            self._simulator.close()

    def refresh(self) -> None:
        link = self.link
        if link and link.state is State.CLOSED:
            if link.problem:
                self.failed.emit(link.problem)
            link = self.link = None
        if (
            link
            and self.ready
            and (refusal := storage_refusal(self._session.home.demo, link.origin))
        ):
            self.failed.emit(refusal)
            self.hang_up()
        if link is None:
            text, tone = "○ Not connected", "muted"
        elif link.state is State.CONNECTING:
            text, tone = "◌ Connecting…", "warn"
        else:
            profile = link.profile
            text, tone = (
                f"● Connected: {len(profile.sensors)} sensors, {profile.rate_hz:.3g} Hz",
                "good",
            )
        self.status.setText(text)
        restyle(self.status, tone=tone)
        self.toggle.setText("Disconnect" if link else "Connect")
        self.toggle.setEnabled(not self._session.testing)
        self.port.setEnabled(link is None)
        self.speed.setVisible(self.port.currentText() == SIMULATOR)
