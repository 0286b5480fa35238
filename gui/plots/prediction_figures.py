"""Figures of any method's predictions: rates, ROC curves, confusion matrix, feature map."""

from functools import partial

import numpy as np
import pyqtgraph as pg

from device.messages import Message
from engine.datasets.task import in_colour_order
from engine.methods.registry import METHODS, method_title, parts
from engine.methods.table import FEATURES
from engine.studies.metrics import RATES, Estimate, rate_text
from engine.studies.summary import Summary
from gui.plots.canvas import (
    INK,
    Canvas,
    add_dots,
    add_line,
    add_matrix,
    name_ticks,
    pen,
    use_small_ticks,
    with_unit,
)

_CHANCE = pg.mkPen(INK, dash=[4, 4])


def axis_title(rate: str) -> str:
    return RATES[rate] if rate == "auc" else with_unit(RATES[rate], "%")


def pooling_note(summary: Summary) -> str:
    return Message("plots.pooled_with_intervals" if summary.complete else "plots.pooled")


def scale(rate: str) -> int:
    return 1 if rate == "auc" else 100


def _class_places(summary: Summary) -> list[int]:
    classes = summary.study.task.classes
    return [in_colour_order(classes).index(name) for name in classes]


def add_estimate(
    plot: pg.PlotItem, estimate: Estimate, rate: str, at: float, series: int, across: bool = False
) -> None:
    """A dot with its interval, upright or across."""
    value, *ends = np.multiply([estimate.value, estimate.low, estimate.high], scale(rate))
    x, y = ([value, *ends], [at] * 3) if across else ([at] * 3, [value, *ends])
    if not np.isnan(ends[0]):
        add_line(plot, x[1:], y[1:], pen(series, 1))
    if not np.isnan(value):
        add_dots(plot, x[:1], y[:1], series)


def draw_methods(canvas: Canvas, summary: Summary, _: str) -> None:
    rates = ("balanced_accuracy", "sensitivity", "specificity", "auc")
    canvas.add_note(pooling_note(summary), span=len(rates))
    for column, rate in enumerate(rates):
        plot = canvas.add_plot(1, column, axis_title(rate))
        name_ticks(plot, "left", ["" if column else method_title(m) for m in summary.methods])
        if len(summary.methods) > 20:
            use_small_ticks(plot, "left")
        plot.showGrid(x=True, y=True, alpha=0.15)
        for place, own in enumerate(summary.methods.values()):
            add_estimate(plot, own.overall[rate], rate, place, 0, across=True)


def _keep_square(plot: pg.PlotItem, view: pg.ViewBox) -> None:
    plot.setMaximumWidth(plot.width() - view.width() + view.height())


def draw_roc(canvas: Canvas, summary: Summary, method: str) -> None:
    task, own = summary.study.task, summary.methods[method]
    if task.positive:
        alike = [name for name in summary.methods if parts(name)[1] == parts(method)[1]]
        order = list(FEATURES) if parts(method)[1] else alike
        curves = [(method_title(m), summary.methods[m], 1, order.index(parts(m)[0])) for m in alike]
        note = Message("plots.roc.note")
    else:
        curves = [
            (task.classes[n], own, n, place) for n, place in enumerate(_class_places(summary))
        ]
        note = Message("plots.roc.note_by_class", method=method_title(method))
    names = [
        Message("plots.roc.curve", name=name, auc=rate_text("auc", s.by_class[label]["auc"].value))
        for name, s, label, _ in curves
    ]
    canvas.add_key(names, places=[curve[-1] for curve in curves], note=note, per_line=4)
    plot = canvas.add_plot(1, 0, Message("plots.roc.x"), Message("plots.roc.y"))
    plot.setRange(xRange=(0, 100), yRange=(0, 100), padding=0.04)
    plot.showGrid(True, True, 0.15)
    plot.vb.sigResized.connect(partial(_keep_square, plot))
    _keep_square(plot, plot.vb)
    add_line(plot, [0, 100], [0, 100], _CHANCE)
    for _name, shown, label, place in curves:
        false, true = shown.predictions.roc(label)
        if not np.isnan(false + true).any():
            add_line(plot, 100 * false, 100 * true, pen(place))
            hit, clear = (shown.by_class[label][r].value for r in ("sensitivity", "specificity"))
            add_dots(plot, [100 - 100 * clear], [100 * hit], place, size=11)


def draw_confusion(canvas: Canvas, summary: Summary, method: str) -> None:
    counts = summary.methods[method].predictions.confusion
    canvas.add_note(Message("plots.confusion.note", method=method_title(method)))
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)

    def text(row: int, column: int) -> str:
        if len(counts) > 8:
            return str(counts[row, column] or "")
        return f"{counts[row, column]:,}  ({shares[row, column]:.0%})"

    plot = canvas.add_plot(
        1, 0, Message("plots.confusion.predicted"), Message("plots.confusion.true")
    )
    add_matrix(plot, summary.study.task.classes, shares, text, canvas.palette().text().color())


def draw_map(canvas: Canvas, summary: Summary, method: str) -> None:
    task, pictures = summary.study.task, summary.details(method)
    features = METHODS[method].rows[0].title
    note = Message("plots.map.note", features=features, split=summary.results[0].name)
    canvas.add_key(task.classes, places=_class_places(summary), note=note)
    plot = canvas.add_plot(1, 0, Message("plots.map.x"), Message("plots.map.y"))
    rows, points = pictures["map_rows"], pictures["map"]
    held_out = np.isin(rows, summary.results[0].test)
    for filled in (False, True):
        for label, place in enumerate(_class_places(summary)):
            x, y = points[(task.y[rows] == label) & (held_out == filled)].T
            add_dots(plot, x, y, place, filled, size=10 if filled else 8)
