"""A serial port, from a list with USB descriptions or typed."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox

from device.link.ports import available_ports
from device.messages import Message
from gui.jobs import Job

SIMULATOR = "Built-in simulator"
"""Stands for a port's name, as in what the window remembers."""
_SIMULATOR_TITLE = Message("bench.simulator")


class PortChoice(QComboBox):
    def __init__(self, with_simulator: bool) -> None:
        super().__init__(editable=True, minimumContentsLength=12)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if field := self.lineEdit():
            field.setPlaceholderText(Message("bench.port_placeholder"))
        self._with_simulator, self._listing = with_simulator, Job(self, self.setToolTip)

    def showEvent(self, event: QShowEvent) -> None:
        """Not before, as it would delay the sign-in screen."""
        self._list()
        super().showEvent(event)

    @property
    def port(self) -> str:
        text = self.currentText()
        return SIMULATOR if text == _SIMULATOR_TITLE else text.partition(" · ")[0].strip()

    def choose(self, port: str) -> None:
        self.setEditText(_SIMULATOR_TITLE if port == SIMULATOR else port)

    def showPopup(self) -> None:
        self._list()
        super().showPopup()

    def _list(self) -> None:
        def show(ports: list[tuple[str, str]]) -> None:
            titles: list[str] = [_SIMULATOR_TITLE] if self._with_simulator else []
            titles += [
                name if about in ("n/a", name) else f"{name} · {about}" for name, about in ports
            ]
            if titles != list(map(self.itemText, range(self.count()))):
                typed = self.currentText()
                self.clear()
                self.addItems(titles)
                self.setCurrentIndex(self.findText(typed))
                self.setEditText(typed)
                self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

        self._listing.start(lambda _: available_ports(), show)
