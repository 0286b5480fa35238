"""A study's figures. Each draws on a cleared canvas, for the window or for the report."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from engine.studies.metrics import RATES, rate_text
from engine.studies.names import CLASSIFIER_TITLES, FEATURE_TITLES, method_title, parts
from engine.studies.settings import SWEPT_SETTING, SWEPT_VALUES
from engine.studies.summary import PAPER_RATES, Summary
from gui.plots.canvas import INK, Canvas, add_dots, add_line, colour, pen
from gui.plots.classes import small_multiples

_FEATURES = list(FEATURE_TITLES)
_CHANCE = pg.mkPen(INK, dash=[4, 4])


def _axis_title(rate: str) -> str:
    return RATES[rate] + " (%)" * (rate != "auc")


def _scale(rate: str) -> int:
    return 1 if rate == "auc" else 100


def _class_places(summary: Summary) -> list[int]:
    """Colours go by the alphabet, so that a class has the same one as in the preview."""
    return [sorted(summary.study.task.classes).index(name) for name in summary.study.task.classes]


def _add_feature_key(canvas: Canvas, methods: list[str], span: int, note: str) -> None:
    used = [name for name in _FEATURES if any(parts(method)[0] == name for method in methods)]
    canvas.add_key(
        map(FEATURE_TITLES.__getitem__, used), span, list(map(_FEATURES.index, used)), note
    )


def _by_classifier(
    canvas: Canvas, summary: Summary, row: int, column: int, title: str
) -> tuple[pg.PlotItem, dict[str, float], float]:
    """A plot with a slot for each classifier; each method's place in it, and the width of one."""
    features, classifiers = (
        [name for name in titles if any(parts(method)[side] == name for method in summary.methods)]
        for side, titles in enumerate((FEATURE_TITLES, CLASSIFIER_TITLES))
    )
    plot, width = canvas.add_plot(row, column, y=title), 0.7 / max(len(features), 2)
    plot.getAxis("bottom").setTicks(
        [[(n, CLASSIFIER_TITLES[c]) for n, c in enumerate(classifiers)]]
    )
    plot.getAxis("left").setWidth(52)
    plot.setXRange(-0.5, len(classifiers) - 0.5, padding=0)
    plot.showGrid(y=True, alpha=0.15)
    places = {
        method: classifiers.index(parts(method)[1])
        + width * (features.index(parts(method)[0]) - (len(features) - 1) / 2)
        for method in summary.methods
    }
    return plot, places, width


def _comparison(canvas: Canvas, summary: Summary, _: str) -> None:
    note = "Pooled over splits" + ", with 95% intervals." * summary.complete
    _add_feature_key(canvas, list(summary.methods), 2, note)
    for panel, rate in enumerate(PAPER_RATES):
        plot, places, _width = _by_classifier(
            canvas, summary, 1 + panel // 2, panel % 2, _axis_title(rate)
        )
        for method, x in places.items():
            estimate, series = (
                summary.methods[method].overall[rate],
                _FEATURES.index(parts(method)[0]),
            )
            if not np.isnan(estimate.low):
                add_line(
                    plot,
                    [x, x],
                    np.multiply([estimate.low, estimate.high], _scale(rate)),
                    pen(series, 1),
                )
            if not np.isnan(estimate.value):
                add_dots(plot, [x], [estimate.value * _scale(rate)], series)


def _ranks(canvas: Canvas, summary: Summary, _: str) -> None:
    note = "Among classifiers on the same features, the best gets 7 points, the next 6, and so on."
    _add_feature_key(canvas, list(summary.methods), 1, note)
    panels = {
        "Mean points over four rates": PAPER_RATES,
        "Points for sensitivity": ("sensitivity",),
    }
    for row, (title, rates) in enumerate(panels.items(), 1):
        plot, places, width = _by_classifier(canvas, summary, row, 0, title)
        points = summary.rank_points(rates)
        heights = np.nan_to_num([points[method] for method in places])
        brushes = [colour(_FEATURES.index(parts(method)[0])) for method in places]
        plot.addItem(
            pg.BarGraphItem(
                x=list(places.values()),
                height=heights,
                width=0.9 * width,
                brushes=brushes,
                pen=pg.mkPen(None),
            )
        )
        plot.setYRange(0, 7.2, padding=0)


def _roc(canvas: Canvas, summary: Summary, method: str) -> None:
    task, own = summary.study.task, summary.methods[method]
    if task.positive:
        alike = [name for name in summary.methods if parts(name)[1] == parts(method)[1]]
        curves = [
            (method_title(m), summary.methods[m], 1, _FEATURES.index(parts(m)[0])) for m in alike
        ]
        note = "A dot marks the majority vote."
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


def _confusion(canvas: Canvas, summary: Summary, method: str) -> None:
    counts = summary.methods[method].predictions.confusion
    canvas.add_note(
        f"{method_title(method)}: predictions over all splits, and their share of the true class."
    )
    plot = canvas.add_plot(1, 0, "Predicted class", "True class")
    plot.invertY()
    for side in ("left", "bottom"):
        plot.getAxis(side).setTicks(
            [[(n, name[:18]) for n, name in enumerate(summary.study.task.classes)]]
        )
    plot.getAxis("left").setWidth(140)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    truth, called = np.indices(counts.shape).reshape(2, -1)
    brushes = [colour(0, int(14 + 150 * share)) for share in shares.ravel()]
    plot.addItem(
        pg.BarGraphItem(
            x=called, y=truth, width=0.97, height=0.95, brushes=brushes, pen=pg.mkPen(None)
        )
    )
    for row, column in np.argwhere(counts >= (len(counts) > 6)):
        share = f"  ({shares[row, column]:.0%})" * (len(counts) <= 8)
        text = pg.TextItem(
            f"{counts[row, column]:,}{share}", canvas.palette().text().color(), anchor=(0.5, 0.5)
        )
        text.setPos(column, row)
        plot.addItem(text)
    plot.setRange(xRange=(-0.5, len(counts) - 0.5), yRange=(-0.5, len(counts) - 0.5), padding=0)


def _swept(summary: Summary) -> list[str]:
    return [method for method, own in summary.methods.items() if own.sweep]


def _sweeps(canvas: Canvas, summary: Summary, _: str) -> None:
    note = (
        "How much the setting matters. A value picked from these plots would be picked on test "
        "data."
    )
    _add_feature_key(canvas, _swept(summary), len(PAPER_RATES), note)
    classifiers = dict.fromkeys(parts(method)[1] for method in _swept(summary))
    for row, classifier in enumerate(classifiers, 1):
        setting = SWEPT_SETTING[classifier]
        for column, rate in enumerate(PAPER_RATES):
            plot = canvas.add_plot(
                row, column, f"{CLASSIFIER_TITLES[classifier]}'s {setting}", _axis_title(rate)
            )
            plot.getAxis("left").setWidth(52)
            for method in _swept(summary):
                values = np.array(
                    [rates[rate] for rates in summary.methods[method].sweep]
                ) * _scale(rate)
                if parts(method)[1] == classifier and not np.isnan(values).any():
                    series = _FEATURES.index(parts(method)[0])
                    add_line(plot, SWEPT_VALUES[setting], values, pen(series, 1.5))
                    add_dots(plot, SWEPT_VALUES[setting], values, series, size=5)


def _map(canvas: Canvas, summary: Summary, method: str) -> None:
    task, pictures = summary.study.task, summary.pictures(method)[1]
    features = FEATURE_TITLES[parts(method)[0]]
    note = (
        f"{features} features of split {summary.results[0].name}. Hollow: fitted on. Filled: held "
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


def _autoencoder_pictures(summary: Summary, method: str) -> dict[str, np.ndarray]:
    candidates = (summary.pictures(name)[1] for name in (method, *summary.methods))
    return next((pictures for pictures in candidates if "loss" in pictures), {})


def _loss(canvas: Canvas, summary: Summary, method: str) -> None:
    pictures = _autoencoder_pictures(summary, method)
    loss, held_out = pictures["loss"], float(pictures["held_out_errors"].mean())
    names = [f"Training, last {loss[-1]:.3g}", f"Held out, after training {held_out:.3g}"]
    canvas.add_key(names, note=f"The autoencoder of split {summary.results[0].name}.")
    plot = canvas.add_plot(1, 0, "Epoch", "Mean squared error (standardised signal)")
    plot.getAxis("left").setLogMode(True)
    plot.showGrid(y=True, alpha=0.15)
    add_line(plot, np.arange(1, len(loss) + 1), np.log10(np.maximum(loss, 1e-12)), pen(0))
    add_dots(plot, [len(loss)], [np.log10(max(held_out, 1e-12))], 1, size=10)


def _reconstruction(canvas: Canvas, summary: Summary, method: str) -> None:
    pictures, dataset = _autoencoder_pictures(summary, method), summary.study.task.dataset
    plots, columns = small_multiples(canvas, dataset.columns[:16], "Step", "Standardised signal")
    name = dataset.samples[pictures["example_row"][0]].name
    note = f"{name}: the held-out sample with the median error in split {summary.results[0].name}."
    canvas.add_key(["Standardised signal", "Rebuilt from its code"], columns, note=note)
    for sensor, plot in enumerate(plots):
        for place, signal in enumerate(pictures["example"]):
            add_line(plot, np.arange(len(signal)), signal[:, sensor], pen(place, 1.5))


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[Canvas, Summary, str], None]
    by_method: bool = True
    applies: Callable[[Summary, str], object] = lambda *_: True

    def of(self, summary: Summary, method: str) -> Callable[[Canvas], None]:
        return lambda canvas: self.draw(canvas, summary, method)


FIGURES = (
    Figure("Comparison", _comparison, False),
    Figure(
        "Ranks", _ranks, False, lambda summary, _: len({parts(m)[1] for m in summary.methods}) > 1
    ),
    Figure("Sweeps", _sweeps, False, lambda summary, _: _swept(summary)),
    Figure("ROC", _roc),
    Figure("Confusion", _confusion),
    Figure("Map", _map, True, lambda summary, method: summary.pictures(method)[1]),
    Figure("Loss", _loss, False, _autoencoder_pictures),
    Figure("Reconstruction", _reconstruction, False, _autoencoder_pictures),
)
