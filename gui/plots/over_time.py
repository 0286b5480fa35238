"""A forward validation's figure: how a method does at each step in time."""

import numpy as np
import pyqtgraph as pg

from device.messages import Message
from engine.methods.registry import method_title
from engine.studies.forward import THROUGH
from engine.studies.metrics import RATES
from engine.studies.summary import Summary
from gui.plots.canvas import Canvas, add_line, colour
from gui.plots.prediction_figures import add_estimate

_RATES = ("balanced_accuracy", "accuracy")
_MOST_TICKS = 10


def draw_over_time(canvas: Canvas, summary: Summary, method: str) -> None:
    steps, column = summary.by_step(method), summary.study.design.validation.column or ""
    note = Message("plots.over_time.note", method=method_title(method))
    canvas.add_key([RATES[rate] for rate in _RATES], note=note)
    plot = canvas.add_plot(
        1, 0, Message("plots.over_time.x", column=column), Message("plots.over_time.y")
    )
    names = [
        "\n".join([*(end[:16] for end in step.name.split(THROUGH)), f"n = {step.subjects:,}"])
        for step in steps
    ]
    axis = plot.getAxis("bottom")
    axis.setTicks([list(enumerate(names))[:: 1 + (len(names) - 1) // _MOST_TICKS]])
    axis.setHeight(30 + canvas.fontMetrics().height() * (1 + max(n.count("\n") for n in names)))
    plot.setRange(xRange=(-0.5, len(steps) - 0.5), yRange=(-2, 102), padding=0)
    plot.showGrid(y=True, alpha=0.15)
    for series, rate in enumerate(_RATES):
        x = np.arange(len(steps)) + len(steps) * 0.012 * (series - 0.5)
        values = [100 * step.estimates[rate].value for step in steps]
        add_line(plot, x, values, pg.mkPen(colour(series, 110), width=2))
        for at, step in zip(x, steps, strict=True):
            add_estimate(plot, step.estimates[rate], rate, at, series)
