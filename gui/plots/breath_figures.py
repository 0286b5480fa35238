"""The breath paper's figures: classifiers by features, rank points, sweeps, the autoencoder."""

import numpy as np
import pyqtgraph as pg

from device.messages import Message
from engine.methods.registry import BREATH_CLASSIFIERS, SWEPT, parts
from engine.methods.table import FEATURES
from engine.studies.summary import PAPER_RATES, Summary
from gui.plots.canvas import (
    Canvas,
    add_bars,
    add_dots,
    add_line,
    colour,
    name_ticks,
    pen,
    use_small_ticks,
)
from gui.plots.class_curves import small_multiples
from gui.plots.prediction_figures import add_estimate, axis_title, pooling_note, scale

_FEATURES = list(FEATURES)
_ROOM_FOR_NAMES = 1100


def _add_feature_key(canvas: Canvas, methods: list[str], span: int, note: str) -> None:
    used = [name for name in _FEATURES if any(parts(method)[0] == name for method in methods)]
    canvas.add_key(
        [FEATURES[name].title for name in used], span, list(map(_FEATURES.index, used)), note
    )


def _by_classifier(
    canvas: Canvas, summary: Summary, row: int, column: int, title: str
) -> tuple[pg.PlotItem, dict[str, float], float]:
    """A plot with a slot for each classifier; each method's place in it, and the width of one."""
    used = {part for method in summary.of_the_breath_paper for part in parts(method)}
    features = [name for name in FEATURES if name in used]
    classifiers = [name for name in BREATH_CLASSIFIERS if name in used]
    plot, width = canvas.add_plot(row, column, y=title), 0.7 / max(len(features), 2)
    name_ticks(plot, "bottom", [BREATH_CLASSIFIERS[name].title for name in classifiers])
    plot.getAxis("left").setWidth(52)
    plot.showGrid(y=True, alpha=0.15)
    places = {
        method: classifiers.index(parts(method)[1])
        + width * (features.index(parts(method)[0]) - (len(features) - 1) / 2)
        for method in summary.of_the_breath_paper
    }
    return plot, places, width


def draw_classifiers(canvas: Canvas, summary: Summary, _: str) -> None:
    note = pooling_note(summary)
    _add_feature_key(canvas, list(summary.of_the_breath_paper), 2, note)
    for panel, rate in enumerate(PAPER_RATES):
        plot, places, _width = _by_classifier(
            canvas, summary, 1 + panel // 2, panel % 2, axis_title(rate)
        )
        if canvas.width() < _ROOM_FOR_NAMES:
            use_small_ticks(plot, "bottom")
        for method, x in places.items():
            estimate = summary.methods[method].overall[rate]
            add_estimate(plot, estimate, rate, x, _FEATURES.index(parts(method)[0]))


def draw_ranks(canvas: Canvas, summary: Summary, _: str) -> None:
    note = Message("plots.ranks.note")
    _add_feature_key(canvas, list(summary.of_the_breath_paper), 1, note)
    panels = {
        Message("plots.ranks.mean"): PAPER_RATES,
        Message("plots.ranks.sensitivity"): ("sensitivity",),
    }
    for row, (title, rates) in enumerate(panels.items(), 1):
        plot, places, width = _by_classifier(canvas, summary, row, 0, title)
        points = summary.rank_points(rates)
        heights = np.nan_to_num([points[method] for method in places])
        brushes = [colour(_FEATURES.index(parts(method)[0])) for method in places]
        add_bars(plot, x=list(places.values()), height=heights, width=0.9 * width, brushes=brushes)
        plot.setYRange(0, 7.2, padding=0)


def swept(summary: Summary) -> list[str]:
    return [method for method, own in summary.methods.items() if own.sweep]


def draw_sweeps(canvas: Canvas, summary: Summary, _: str) -> None:
    note = Message("plots.sweeps.note")
    _add_feature_key(canvas, swept(summary), len(PAPER_RATES), note)
    classifiers = dict.fromkeys(parts(method)[1] for method in swept(summary))
    for row, classifier in enumerate(classifiers, 1):
        setting, name = SWEPT[classifier], BREATH_CLASSIFIERS[classifier].title
        x = np.array(setting.grid)
        x_title = Message("plots.sweeps.setting", classifier=name, setting=setting.name)
        for column, rate in enumerate(PAPER_RATES):
            plot = canvas.add_plot(row, column, x_title, axis_title(rate))
            plot.getAxis("left").setWidth(52)
            for method in swept(summary):
                values = scale(rate) * np.array([at[rate] for at in summary.methods[method].sweep])
                if parts(method)[1] == classifier and not np.isnan(values).any():
                    series = _FEATURES.index(parts(method)[0])
                    add_line(plot, x, values, pen(series, 1.5))
                    add_dots(plot, x, values, series, size=5)


def autoencoder_pictures(summary: Summary, method: str) -> dict[str, np.ndarray]:
    candidates = (summary.details(name) for name in (method, *summary.methods))
    return next((pictures for pictures in candidates if "loss" in pictures), {})


def draw_loss(canvas: Canvas, summary: Summary, method: str) -> None:
    pictures = autoencoder_pictures(summary, method)
    loss, held_out = pictures["loss"], float(pictures["held_out_errors"].mean())
    names = [
        Message("plots.loss.training", loss=loss[-1]),
        Message("plots.loss.held_out", loss=held_out),
    ]
    canvas.add_key(names, note=Message("plots.loss.note", split=summary.results[0].name))
    plot = canvas.add_plot(1, 0, Message("plots.loss.epoch"), Message("plots.loss.error"))
    levels = [step * 10.0**power for power in range(-6, 3) for step in (1, 2, 5)]
    plot.getAxis("left").setTicks([[(np.log10(level), f"{level:g}") for level in levels]])
    plot.showGrid(y=True, alpha=0.15)
    add_line(plot, np.arange(1, len(loss) + 1), np.log10(np.maximum(loss, 1e-12)), pen(0))
    add_dots(plot, [len(loss)], [np.log10(max(held_out, 1e-12))], 1, size=10)


def draw_reconstruction(canvas: Canvas, summary: Summary, method: str) -> None:
    pictures, dataset = autoencoder_pictures(summary, method), summary.study.task.dataset
    plots, columns = small_multiples(
        canvas, dataset.columns[:16], Message("plots.step"), Message("plots.reconstruction.signal")
    )
    name = dataset.samples[pictures["example_row"][0]].name
    note = Message("plots.reconstruction.note", sample=name, split=summary.results[0].name)
    names = Message("plots.reconstruction.signal"), Message("plots.reconstruction.rebuilt")
    canvas.add_key(names, columns, note=note)
    for sensor, plot in enumerate(plots):
        for place, signal in enumerate(pictures["example"]):
            add_line(plot, np.arange(len(signal)), signal[:, sensor], pen(place, 1.5))
