"""The sensors and the seconds that carry a decision."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from engine.signals.grid import Grid
from gui.plots.canvas import Canvas, colour, name_ticks

_MOST_SENSORS = 20


def draw_reliance(
    canvas: Canvas, grid: Grid, shares: Sequence[Sequence[float]], title: str
) -> None:
    sensors, times = (100 * np.array(each) for each in shares)
    canvas.add_note(
        f"{title}: how far its evidence moves when a part of a held-out recording is replaced by "
        "the mean.",
        span=2,
    )
    order = np.argsort(-sensors)[:_MOST_SENSORS]
    plot = canvas.add_plot(1, 0, "Share of the movement (%)")
    name_ticks(plot, "left", [grid.sensors[place] for place in order])
    style = {"brush": colour(0), "pen": pg.mkPen(None)}
    plot.addItem(
        pg.BarGraphItem(x0=0, width=sensors[order], y=np.arange(len(order)), height=0.7, **style)
    )
    width = (grid.seconds or 100) / len(times)
    x_title = "Time into the sample " + ("(s)" if grid.seconds else "(%)")
    plot = canvas.add_plot(1, 1, x_title, "Share of the movement (%)")
    plot.addItem(
        pg.BarGraphItem(
            x=width * (np.arange(len(times)) + 0.5), height=times, width=0.9 * width, **style
        )
    )
