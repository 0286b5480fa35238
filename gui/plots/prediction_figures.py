"""Figures that any method's predictions give."""

import numpy as np
import pyqtgraph as pg

from engine.datasets.task import in_colour_order
from engine.methods.names import ALL_FEATURE_TITLES, method_title, parts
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
)

_CHANCE = pg.mkPen(INK, dash=[4, 4])


def axis_title(rate: str) -> str:
    return RATES[rate] + " (%)" * (rate != "auc")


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
    canvas.add_note(
        "Pooled over splits" + ", with 95% intervals." * summary.complete, span=len(rates)
    )
    for column, rate in enumerate(rates):
        plot = canvas.add_plot(1, column, axis_title(rate))
        name_ticks(plot, "left", [method_title(m) * (column == 0) for m in summary.methods])
        if len(summary.methods) > 20:
            use_small_ticks(plot, "left")
        plot.showGrid(x=True, y=True, alpha=0.15)
        for place, own in enumerate(summary.methods.values()):
            add_estimate(plot, own.overall[rate], rate, place, 0, across=True)


def draw_roc(canvas: Canvas, summary: Summary, method: str) -> None:
    task, own = summary.study.task, summary.methods[method]
    if task.positive:
        alike = [name for name in summary.methods if parts(name)[1] == parts(method)[1]]
        order = list(ALL_FEATURE_TITLES) if parts(method)[1] else alike
        curves = [(method_title(m), summary.methods[m], 1, order.index(parts(m)[0])) for m in alike]
        note = "A dot marks the decision that was taken."
    else:
        curves = [
            (task.classes[n], own, n, place) for n, place in enumerate(_class_places(summary))
        ]
        note = f"{method_title(method)}, each class against the rest. A dot marks the vote."
    names = [
        f"{name}: AUC {rate_text('auc', s.by_class[label]['auc'].value)}"
        for name, s, label, _ in curves
    ]
    canvas.add_key(names, places=[curve[-1] for curve in curves], note=note, per_line=4)
    plot = canvas.add_plot(1, 0, "100 − specificity (%)", "Sensitivity (%)")
    plot.setRange(xRange=(0, 100), yRange=(0, 100), padding=0.02)
    plot.showGrid(True, True, 0.15)
    add_line(plot, [0, 100], [0, 100], _CHANCE)
    for _name, shown, label, place in curves:
        false, true = shown.predictions.roc(label)
        if not np.isnan(false + true).any():
            add_line(plot, 100 * false, 100 * true, pen(place))
            rates = shown.by_class[label]
            add_dots(
                plot,
                [100 - 100 * rates["specificity"].value],
                [100 * rates["sensitivity"].value],
                place,
                size=11,
            )


def draw_confusion(canvas: Canvas, summary: Summary, method: str) -> None:
    counts = summary.methods[method].predictions.confusion
    canvas.add_note(
        f"{method_title(method)}: predictions over all splits, and their share of the true class."
    )
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)

    def text(row: int, column: int) -> str:
        if len(counts) > 8:
            return str(counts[row, column] or "")
        return f"{counts[row, column]:,}  ({shares[row, column]:.0%})"

    plot = canvas.add_plot(1, 0, "Predicted class", "True class")
    add_matrix(plot, summary.study.task.classes, shares, text, canvas.palette().text().color())


def draw_map(canvas: Canvas, summary: Summary, method: str) -> None:
    task, pictures = summary.study.task, summary.details(method)
    features = ALL_FEATURE_TITLES.get(parts(method)[0]) or method_title(method)
    note = (
        f"{features}: the features of split {summary.results[0].name}. Hollow: fitted on. Filled: "
        "held "
        "out."
    )
    canvas.add_key(task.classes, places=_class_places(summary), note=note)
    plot = canvas.add_plot(1, 0, "First principal component", "Second principal component")
    rows, points = pictures["map_rows"], pictures["map"]
    held_out = np.isin(rows, summary.results[0].test)
    for filled in (False, True):
        for label, place in enumerate(_class_places(summary)):
            x, y = points[(task.y[rows] == label) & (held_out == filled)].T
            add_dots(plot, x, y, place, filled, size=10 if filled else 8)
