"""The features that a method selected: a list beside the class means. Either can be clicked."""

from typing import Any

from PySide6.QtWidgets import QWidget

from device.messages import Message, sentences
from engine.datasets.overview import Overview
from engine.methods.registry import method_title
from engine.reports.study_tables import feature_table
from engine.studies.panels import SelectedFeature, selected_features
from engine.studies.summary import Summary
from gui.plots.canvas import Canvas
from gui.plots.panel_figures import BiomarkerPlots, draw_biomarkers
from gui.widgets.labels import label
from gui.widgets.layouts import column, row
from gui.widgets.table import Rows

_MOST_LISTED = 2000


class Biomarkers(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.list, self.canvas, self._count = Rows(), Canvas(), label(role="muted", wrap=True)
        for widget in (self.list, self._count):
            widget.setFixedWidth(370)
        self._shown: tuple[Summary, Overview, str, list[SelectedFeature]] | None = None
        self.plots: BiomarkerPlots | None = None
        self.list.chosen.connect(self._select)
        self.setLayout(row(column(self.list, self._count), self.canvas))

    def show_method(self, summary: Summary, curves: Overview, method: str) -> None:
        found = selected_features(summary, method)
        listed, flagged = found[:_MOST_LISTED], sum(pick.in_matrix_region for pick in found)
        self._shown = (summary, curves, method, listed)
        self.plots = draw_biomarkers(self.canvas, *self._shown)
        self.plots.marks.sigClicked.connect(self._clicked)
        self.list.show_table(*feature_table(listed, summary))
        self.list.choose()
        code = "selected" if found else "none"
        notes = [
            Message(f"analysis.biomarkers.{code}", count=len(found), method=method_title(method))
        ]
        if len(found) > _MOST_LISTED:
            notes.append(Message("analysis.biomarkers.first_shown", count=_MOST_LISTED))
        if flagged:
            notes.append(Message("analysis.biomarkers.in_matrix_region", count=flagged))
        self._count.setText(sentences(*notes))

    def _clicked(self, _: object, points: Any) -> None:
        self.list.choose(lambda place: place == points[0].index())

    def _select(self, place: int | None) -> None:
        if self.plots and place is not None:
            pick, view = self.plots.found[place], self.plots.spectra.vb
            self.plots.select(pick)
            low, high = view.viewRange()[0]
            if not low <= pick.position <= high:
                view.translateBy(x=pick.position - (low + high) / 2)

    def draw(self, canvas: Canvas) -> None:
        """As it is now, zoom and all."""
        if self._shown and self.plots:
            plots = draw_biomarkers(canvas, *self._shown)
            plots.spectra.setXRange(*self.plots.spectra.viewRange()[0], padding=0)
            if (place := self.list.current()) is not None:
                plots.select(plots.found[place])
