"""The preprocessing of spectra: each step a tick, with a usual value ready."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from engine.lab.studies import Request
from engine.methods.settings import SETTINGS
from gui.widgets.fold import Fold
from gui.widgets.labels import label
from gui.widgets.layouts import column

_STEPS = {
    "mz_min": ("Cut below", "1000", "m/z"),
    "mz_max": ("Cut above", "20000", "m/z"),
    "smoothing": ("Smooth over ±", "4", "points"),
    "background": ("Remove baseline, ±", "100", "points"),
    "normalise": ("Normalise by total ion current", "tic", ""),
    "align": ("Align m/z, up to", "0.2", "%"),
    "bin_width": ("Bin by", "5", "Da"),
    "peaks": ("Pick peaks above", "3", "× noise"),
}


class PreprocessingForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.steps: dict[str, tuple[QCheckBox, QLineEdit]] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for place, (name, (title, usual, unit)) in enumerate(_STEPS.items()):
            box, value = self.steps[name] = QCheckBox(title), QLineEdit(usual)
            box.setToolTip(SETTINGS[name].meaning)
            box.clicked.connect(self.edited)
            value.editingFinished.connect(self.edited)
            value.setFixedWidth(72)
            grid.addWidget(box, place, 0, 1, 1 if unit else 3)
            if unit:
                grid.addWidget(value, place, 1)
                grid.addWidget(label(unit, "muted"), place, 2)
        self.replicates = QCheckBox("Average each subject's replicates")
        self.replicates.clicked.connect(self.edited)
        grid.addWidget(self.replicates, len(_STEPS), 0, 1, 3)
        self.published = QCheckBox("As in Levner's paper")
        self.published.setToolTip("No preprocessing, and folds in the order of the files")
        self.published.clicked.connect(self.edited)
        grid.addWidget(self.published, len(_STEPS) + 1, 0, 1, 3)
        self._was_published = False
        self.fold = Fold("Preprocessing", grid)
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
