"""Class mean spectra that zoom along m/z."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPen

from device.messages import Message, sentences
from engine.datasets.overview import Overview
from gui.plots.canvas import Canvas, pen


def _add_spectrum(plot: pg.PlotItem, x: np.ndarray, y: np.ndarray, stroke: QPen) -> None:
    """Only what is in view is drawn, thinned so that no peak is lost."""
    line = pg.PlotDataItem(x, y, pen=stroke, connect="finite")
    plot.addItem(line)
    line.setClipToView(True)
    line.setDownsampling(auto=True, method="peak")


def add_means(canvas: Canvas, row: int, overview: Overview, title: str = "") -> pg.PlotItem:
    plot = canvas.add_plot(row, 0, overview.x_title, overview.y_title, title)
    plot.getAxis("left").setWidth(62)
    plot.setMouseEnabled(x=True)
    plot.setAutoVisible(y=True)
    low, high = overview.x[[0, -1]]
    margin = 0.01 * (high - low) or 1
    plot.setLimits(xMin=low - margin, xMax=high + margin)
    plot.setXRange(low - margin, high + margin, padding=0)
    for place, mean in enumerate(overview.means.values()):
        _add_spectrum(plot, overview.x, mean, pen(place, 1))
    return plot


def draw_means(canvas: Canvas, overview: Overview, row: int | None, name: str) -> None:
    grey = "" if row is None else Message("plots.spectra.sample", sample=name)
    note = sentences(Message("plots.spectra.note"), grey, canvas.zoom_hint)
    canvas.add_key(overview.means, note=note)
    shown = {"": overview}
    if before := overview.before:
        shown = {Message("plots.spectra.before"): before, Message("plots.spectra.after"): overview}
    plots = []
    for place, (title, each) in enumerate(shown.items(), 1):
        plots.append(add_means(canvas, place, each, title))
        if row is not None:
            _add_spectrum(plots[-1], each.x, each.curves[row, :, 0], pg.mkPen("#8b949e"))
            plots[-1].items[-1].setZValue(-1)
    if len(plots) > 1:
        low, high = plots[0].vb.state["limits"]["xLimits"]
        plots[1].setLimits(xMin=low, xMax=high)
        plots[1].setXLink(plots[0])
