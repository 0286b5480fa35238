"""A list of samples beside the curves by class. A click lays that sample over them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.datasets.dataset import Dataset
from engine.datasets.overview import Overview
from engine.reports.document import Table
from gui.plots.canvas import Canvas
from gui.plots.class_curves import draw_classes
from gui.widgets.layouts import row
from gui.widgets.table import Rows


class SampleBrowser(QWidget):
    def __init__(self, list_width: int) -> None:
        super().__init__()
        self.list, self.canvas = Rows(), Canvas()
        self.list.setFixedWidth(list_width)
        self.list.header().setMaximumSectionSize(list_width // 2 - 20)
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self._shown: tuple[Dataset, Overview, Sequence[int]] | None = None
        self.list.chosen.connect(self._redraw)
        self.setLayout(row(self.list, self.canvas))

    def show_samples(
        self, dataset: Dataset, curves: Overview, table: Table, rows: Sequence[int]
    ) -> None:
        """`rows` gives the dataset's row for each of the table's. The selected sample stays so."""
        selected, same = self._selected(), self._shown and self._shown[1] is curves
        self._shown = (dataset, curves, rows)
        self.list.show_table(*table)
        if same and selected in rows:
            self.list.blockSignals(True)
            self.list.choose(lambda place: rows[place] == selected)
            self.list.blockSignals(False)
        elif not same or selected is not None:
            self._redraw()

    def _selected(self) -> int | None:
        place = self.list.current()
        return self._shown[2][place] if self._shown and place is not None else None

    def draw(self, canvas: Canvas) -> None:
        if self._shown:
            dataset, curves, _ = self._shown
            chosen = self._selected()
            draw_classes(
                canvas, curves, chosen, "" if chosen is None else dataset.samples[chosen].name
            )

    def _redraw(self) -> None:
        self.draw(self.canvas)
