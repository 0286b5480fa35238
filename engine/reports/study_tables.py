"""A study's tables as text, for the window and for the report."""

from collections.abc import Callable, Sequence

import numpy as np

from device.messages import Message
from engine.datasets.dataset import Kind
from engine.methods.registry import method_title
from engine.reports.document import Table
from engine.studies.comparison import MEASURES, Comparison
from engine.studies.metrics import RATES, Estimate, rate_text
from engine.studies.panels import SelectedFeature
from engine.studies.summary import Summary


def _with_spread(estimate: Estimate, rate: str) -> str:
    text = rate_text(rate, estimate.value)
    if np.isnan(estimate.spread):
        return text
    text += f" ± {rate_text(rate, estimate.spread).rstrip('%')}"
    if estimate.undefined:
        return Message("reports.some_undefined", figure=text, count=estimate.undefined)
    return text


def measure_title(measure: str) -> str:
    return Message(f"reports.measure.{measure}")


def method_table(summary: Summary, cell: Callable[[Estimate, str], str]) -> Table:
    """Each method's rates as `cell` writes them, its features and its time."""
    rows = [
        [
            method_title(method),
            *(cell(own.overall[rate], rate) for rate in RATES),
            f"{own.features:,.0f}"
            + (f" ± {own.features_spread:,.1f}" if own.features_spread > 0 else ""),
            f"{own.seconds:.1f}",
        ]
        for method, own in summary.methods.items()
    ]
    costs = map(measure_title, ("features", "seconds"))
    return Table([Message("reports.column.method"), *RATES.values(), *costs], rows)


def summary_table(summary: Summary, intervals: bool) -> Table:
    """Each rate with its 95% interval, or else with its spread over splits."""
    return method_table(summary, Estimate.describe if intervals else _with_spread)


def class_table(summary: Summary, method: str, before_interval: str = " ") -> Table:
    classes = zip(summary.study.task.classes, summary.methods[method].by_class, strict=True)
    rows = [
        [name, *(estimates[rate].describe(rate, before_interval) for rate in RATES)]
        for name, estimates in classes
    ]
    return Table([Message("reports.column.against_the_rest"), *RATES.values()], rows)


def error_table(summary: Summary, method: str) -> Table:
    task = summary.study.task
    rows = [
        [
            task.dataset.samples[row].name[-60:],
            task.dataset.samples[row].label,
            task.classes[called],
            Message("reports.part_of", part=wrong, whole=tested),
        ]
        for row, wrong, tested, called in summary.methods[method].errors()
    ]
    return Table(
        [
            Message("reports.column.sample"),
            Message("reports.column.class"),
            Message("reports.column.taken_for"),
            Message("reports.column.wrong"),
        ],
        rows,
    )


def feature_table(found: Sequence[SelectedFeature], summary: Summary) -> Table:
    rows = [
        [
            feature.name,
            Message("reports.part_of", part=feature.times, whole=len(summary.results)),
            f"{feature.mean_rank:.1f}",
            Message("reports.in_matrix_region") if feature.in_matrix_region else "",
        ]
        for feature in found
    ]
    name = (
        "m/z"
        if summary.study.task.dataset.kind is Kind.SPECTRA
        else Message("reports.column.feature")
    )
    return Table(
        [
            name,
            Message("reports.column.selected"),
            Message("reports.column.rank"),
            Message("reports.column.caution"),
        ],
        rows,
    )


def comparison_table(comparison: Comparison, measure: str) -> Table:
    """A column for each study, and their mean ± standard deviation."""
    style = {"balanced_accuracy": "{:.3f}", "features": "{:,.0f}", "seconds": "{:.2f}"}[
        measure
    ].format
    rows = []
    for method in comparison.methods:
        values = comparison.across(method, MEASURES[measure])
        spread = f" ± {style(np.std(values, ddof=1))}" if len(values) > 1 else ""
        rows.append([method_title(method), style(np.mean(values)) + spread, *map(style, values)])
    return Table(
        [Message("reports.column.method"), Message("reports.column.mean"), *comparison.summaries],
        rows,
    )
