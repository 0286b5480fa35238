"""A serial port, from a list with USB descriptions or typed."""

from PySide6.QtWidgets import QComboBox

from device.link.ports import available_ports
from gui.jobs import Job

SIMULATOR = "Built-in simulator"


class PortChoice(QComboBox):
    def __init__(self, with_simulator: bool) -> None:
        super().__init__(editable=True, minimumContentsLength=12)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if field := self.lineEdit():
            field.setPlaceholderText("Choose or type a port")
        self._with_simulator, self._listing = with_simulator, Job(self, self.setToolTip)
        self._list()

    @property
    def port(self) -> str:
        return self.currentText().partition(" · ")[0].strip()

    def showPopup(self) -> None:
        self._list()
        super().showPopup()

    def _list(self) -> None:
        def show(ports: list[tuple[str, str]]) -> None:
            titles = [SIMULATOR] * self._with_simulator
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
