"""Bar charts of occlusion: how much a method relies on each sensor and each span of time."""

from collections.abc import Sequence

import numpy as np

from device.messages import Message, sentences
from engine.signals.grid import Grid
from gui.plots.canvas import Canvas, add_bars, colour, name_ticks

_MOST_SENSORS = 20


def draw_reliance(
    canvas: Canvas, grid: Grid, shares: Sequence[Sequence[float]], title: str, remark: str = ""
) -> None:
    sensors, times = (100 * np.array(each) for each in shares)
    note = Message("plots.reliance.note", method=title)
    canvas.add_note(sentences(remark, note), span=2)
    order = np.argsort(-sensors)[:_MOST_SENSORS]
    plot = canvas.add_plot(1, 0, Message("plots.reliance.share"))
    name_ticks(plot, "left", [grid.sensors[place] for place in order])
    add_bars(plot, x0=0, width=sensors[order], y=np.arange(len(order)), height=0.7, brush=colour(0))
    width = (grid.seconds or 100) / len(times)
    x_title = Message("plots.reliance.seconds" if grid.seconds else "plots.reliance.percent")
    plot = canvas.add_plot(1, 1, x_title, Message("plots.reliance.share"))
    middles = width * (np.arange(len(times)) + 0.5)
    add_bars(plot, x=middles, height=times, width=0.9 * width, brush=colour(0))
