"""Curves by class: the median, the middle half as a band, and perhaps one sample on top."""

import math

import numpy as np
import pyqtgraph as pg

from device.messages import Message, sentences
from engine.datasets.overview import Overview
from gui.plots.canvas import Canvas, add_line, colour, pen, use_small_ticks
from gui.plots.spectra import draw_means


def small_multiples(
    canvas: Canvas, titles: tuple[str, ...], x: str, y: str
) -> tuple[list[pg.PlotItem], int]:
    """Plots in a grid below the key's row, and the number of columns."""
    columns = math.ceil(math.sqrt(len(titles)))
    plots = []
    for place, title in enumerate(titles):
        lowest, alone = place + columns >= len(titles), len(titles) == 1
        plot = canvas.add_plot(
            1 + place // columns, place % columns, x * lowest, y * alone, title[:24]
        )
        plot.getAxis("left").setWidth(58 if alone else 40)
        for side in ("left", "bottom") if columns > 3 else ():
            use_small_ticks(plot, side)
        plots.append(plot)
    return plots, columns


def draw_classes(
    canvas: Canvas, overview: Overview, row: int | None = None, name: str = ""
) -> None:
    canvas.clear()
    if overview.means:
        draw_means(canvas, overview, row, name)
        return
    plots, columns = small_multiples(canvas, overview.panels, overview.x_title, overview.y_title)
    note = Message("plots.classes.note", value=overview.y_title)
    dashed = "" if row is None else Message("plots.classes.sample", sample=name)
    canvas.add_key(overview.quartiles, columns, note=sentences(note, dashed))
    for panel, plot in enumerate(plots):
        for place, quartiles in enumerate(overview.quartiles.values()):
            low, median, high = quartiles[:, :, panel]
            edges = [pg.PlotCurveItem(overview.x, np.nan_to_num(edge)) for edge in (low, high)]
            plot.addItem(pg.FillBetweenItem(*edges, brush=colour(place, 40)))
            add_line(plot, overview.x, median, pen(place, 1.5))
        if row is not None:
            stroke = pg.mkPen(canvas.palette().text().color(), width=1.5, dash=[3, 2])
            add_line(plot, overview.x, overview.curves[row, :, panel], stroke)
