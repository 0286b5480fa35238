"""The form for the preprocessing of spectra: each step a tick, with a usual value ready."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from device.messages import Message
from engine.lab.studies import Request
from engine.methods.preprocessing import SPECTRA_SETTINGS
from gui.widgets.collapsible import Collapsible
from gui.widgets.labels import label
from gui.widgets.layouts import column


class PreprocessingForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.steps: dict[str, tuple[QCheckBox, QLineEdit]] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for place, setting in enumerate(SPECTRA_SETTINGS):
            box, value = QCheckBox(Message(f"design.step.{setting.name}")), QLineEdit(setting.usual)
            self.steps[setting.name], is_number = (box, value), setting.type is not str
            box.setToolTip(setting.meaning)
            box.clicked.connect(self.edited)
            value.editingFinished.connect(self.edited)
            value.setFixedWidth(72)
            grid.addWidget(box, place, 0, 1, 1 if is_number else 3)
            if is_number:
                grid.addWidget(value, place, 1)
                grid.addWidget(label(Message(f"design.unit.{setting.name}"), "muted"), place, 2)
        self.replicates = QCheckBox(Message("design.average_replicates"))
        self.replicates.clicked.connect(self.edited)
        grid.addWidget(self.replicates, len(self.steps), 0, 1, 3)
        self.published = QCheckBox(Message("design.published"))
        self.published.setToolTip(Message("design.published_hint"))
        self.published.clicked.connect(self.edited)
        grid.addWidget(self.published, len(self.steps) + 1, 0, 1, 3)
        self._was_published = False
        self.fold = Collapsible(Message("design.preprocessing"), grid)
        self.setLayout(column(self.fold))

    def show_request(self, request: Request) -> None:
        chosen = {each.partition("=")[0] for each in request.preprocessing or ()}
        self._was_published = "recipe" in chosen
        self.published.setChecked(self._was_published)
        self.replicates.setChecked(request.options.average_replicates)
        for name, (box, _) in self.steps.items():
            box.setChecked(name in chosen)
            box.setEnabled(not self._was_published)

    def assignments(self) -> tuple[str, ...] | None:
        """None asks for the usual."""
        if self.published.isChecked():
            return ("recipe=published",)
        ticked = (
            f"{n}={value.text()}" for n, (box, value) in self.steps.items() if box.isChecked()
        )
        return None if self._was_published else tuple(ticked)
