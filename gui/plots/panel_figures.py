"""Figures of the selected features: where they lie, what they show, and how steady they are."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyqtgraph as pg

from device.messages import Message, sentences
from engine.datasets.dataset import Kind
from engine.datasets.overview import Overview
from engine.methods.registry import method_title
from engine.signals.mz_axis import MATRIX_REGION_END
from engine.studies.panels import SelectedFeature, overlaps
from engine.studies.summary import Summary
from gui.plots.canvas import INK, Canvas, add_dots, add_line, add_matrix, colour, name_ticks, pen
from gui.plots.class_curves import small_multiples
from gui.plots.spectra import add_means

_MARKS = 4
_MOST_CURVES = 10


@dataclass(frozen=True, eq=False)
class BiomarkerPlots:
    curves: Overview
    found: Sequence[SelectedFeature]
    spectra: pg.PlotItem
    marks: pg.ScatterPlotItem
    cursor: pg.InfiniteLine
    distribution: pg.PlotItem

    def select(self, pick: SelectedFeature) -> None:
        """Point at a feature, and show its values by class with their quartiles."""
        curves, plot = self.curves, self.distribution
        self.cursor.setPos(pick.position)
        self.cursor.show()
        plot.clear()
        names = {"value": curves.y_title, "axis": curves.x_title, "feature": pick.name}
        title = Message("plots.biomarkers.value_at", **names)
        plot.setLabel("bottom", html.escape(title), color=INK)
        values = curves.curves[:, np.abs(curves.x - pick.position).argmin(), 0]
        jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(values))
        for place, name in enumerate(curves.classes):
            rows = (curves.labels == name) & ~np.isnan(values)
            if rows.any():
                add_dots(plot, values[rows], place + jitter[rows], place, filled=False, size=5)
                low, median, high = np.quantile(values[rows], [0.25, 0.5, 0.75])
                box = place + 0.36 * np.array([-1, -1, 1, 1, -1])
                add_line(plot, [low, high, high, low, low], box, pg.mkPen(INK))
                add_line(plot, [median, median], box[1:3], pg.mkPen(INK, width=2))


def draw_biomarkers(
    canvas: Canvas,
    summary: Summary,
    curves: Overview,
    method: str,
    found: Sequence[SelectedFeature],
) -> BiomarkerPlots:
    canvas.clear()
    means = curves.means or {
        name: quartiles[1, :, 0] for name, quartiles in curves.quartiles.items()
    }
    note = Message("plots.biomarkers.note", method=method_title(method))
    canvas.add_key(curves.classes, note=sentences(note, canvas.zoom_hint))
    spectra = add_means(canvas, 1, replace(curves, means=means))
    if summary.study.task.dataset.kind is Kind.SPECTRA and curves.x[0] < MATRIX_REGION_END:
        region = pg.LinearRegionItem(
            (curves.x[0], MATRIX_REGION_END), movable=False, brush=colour(8, 16), pen=pg.mkPen(None)
        )
        spectra.addItem(region, ignoreBounds=True)
        text = Message("plots.biomarkers.matrix_region")
        pg.InfLineLabel(region.lines[1], text, position=1, color=INK, anchors=[(0, 0), (0, 0)])
    x = np.array([pick.position for pick in found])
    sizes = [7 + 8 * pick.times / len(summary.results) for pick in found]
    y = np.interp(x, curves.x, np.max(list(means.values()), axis=0))
    marks = pg.ScatterPlotItem(x, y, symbol="t", size=sizes, brush=colour(_MARKS), pen="w")
    if len(x):  # begin near the marks, which may crowd into a corner of the whole range
        margin = max(0.25 * np.ptp(x), max(0.004, 10 / len(curves.x)) * np.ptp(curves.x))
        spectra.setXRange(x.min() - margin, x.max() + margin, padding=0)
    cursor = pg.InfiniteLine(pen=pen(_MARKS, 1))
    cursor.hide()
    spectra.addItem(marks)
    spectra.addItem(cursor, ignoreBounds=True)
    distribution = canvas.add_plot(2, 0, curves.y_title)
    distribution.setFixedHeight(170)
    name_ticks(distribution, "left", curves.classes)
    return BiomarkerPlots(curves, found, spectra, marks, cursor, distribution)


def draw_overlap(canvas: Canvas, summary: Summary, _: str) -> None:
    methods, table = overlaps(summary)
    canvas.add_note(Message("plots.overlap.note"))
    add_matrix(
        canvas.add_plot(1, 0),
        list(map(method_title, methods)),
        table,
        lambda row, column: "–" if np.isnan(table[row, column]) else f"{table[row, column]:.0%}",
        canvas.palette().text().color(),
    )


def with_curves(summary: Summary) -> list[str]:
    return [method for method in summary.methods if "curve" in summary.details(method)]


def draw_panel_sizes(canvas: Canvas, summary: Summary, _: str) -> None:
    methods, results = with_curves(summary), summary.results[:_MOST_CURVES]
    titles = tuple(map(method_title, methods))
    plots, columns = small_multiples(
        canvas, titles, Message("plots.panel_size.features"), Message("plots.panel_size.score")
    )
    note = Message("plots.panel_size.note")
    names = [Message("plots.panel_size.split", name=result.name) for result in results]
    canvas.add_key(names, columns, note=note, per_line=10)
    for method, plot in zip(methods, plots, strict=True):
        largest = 1
        for place, outcome in enumerate(result.outcomes[method] for result in results):
            sizes, scores = outcome.details["curve"]
            add_line(plot, np.log10(sizes), 100 * scores, pen(place, 1.5))
            if (taken := np.flatnonzero(sizes == outcome.features)).size:
                add_dots(plot, [np.log10(outcome.features)], [100 * scores[taken].max()], place)
            largest = sizes.max(initial=largest)
        ticks = [10**n for n in range(7)] if largest > 50 else [1, 2, 3, 5, 10, 20, 50]
        plot.getAxis("bottom").setTicks([[(np.log10(tick), f"{tick:,}") for tick in ticks]])
