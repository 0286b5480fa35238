"""One sensor's control runs over time, within their limits."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from device.messages import Message
from device.profile import Sensor
from engine.lab.control_charts import Chart
from engine.records.entries import Control
from engine.signals.control_limits import FEWEST_RUNS
from gui.plots.canvas import INK, Canvas, add_dots, add_line, pen, with_unit

_MEASURES = {
    Control.BLANK: Message("plots.control.level"),
    Control.REFERENCE: Message("plots.control.response"),
}


def draw_control_charts(canvas: Canvas, sensor: Sensor, charts: Mapping[Control, Chart]) -> None:
    canvas.clear()
    canvas.add_key(
        [Message("plots.control.within"), Message("plots.control.outside")], places=[0, 3],
        note=Message("plots.control.note", runs=FEWEST_RUNS),
    )  # fmt: skip
    for place, (kind, chart) in enumerate(charts.items(), 1):
        names = {"sensor": sensor.name, "control": kind.label}
        title = Message("plots.control.title" if chart.runs else "plots.control.no_runs", **names)
        measure = with_unit(_MEASURES[kind], sensor.unit)
        plot = canvas.add_plot(place, 0, Message("plots.control.day"), measure, title)
        plot.getAxis("left").setWidth(64)
        x = np.arange(len(chart.runs), dtype=float)
        days = [f"{run.started_at.astimezone():%m-%d}" for run in chart.runs]
        plot.getAxis("bottom").setTicks([list(enumerate(days))[:: 1 + len(days) // 12]])
        plot.setXRange(-0.5, max(len(x), FEWEST_RUNS + 1) - 0.5, padding=0)
        steps = np.column_stack([x - 0.5, x + 0.5]).ravel()
        for limit in chart.limits.T:
            add_line(plot, steps, np.repeat(limit, 2), pg.mkPen(INK, style=Qt.PenStyle.DashLine))
        add_line(plot, x, chart.values, pen(0, 1))
        for chosen, series in ((~chart.outside, 0), (chart.outside, 3)):
            add_dots(plot, x[chosen], chart.values[chosen], series, size=8 + series)
