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


def _headings(*columns: str) -> list[str]:
    return [Message(f"reports.column.{column}") for column in columns]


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


def step_table(summary: Summary, method: str) -> Table:
    """Of a forward validation."""
    rates = ("balanced_accuracy", "accuracy", "auc")
    rows = [
        [
            *(step.name, f"{step.training_subjects:,}", f"{step.subjects:,}"),
            *(step.estimates[rate].describe(rate) for rate in rates),
        ]
        for step in summary.by_step(method)
    ]
    sizes = [Message("reports.column.trained_on"), Message("reports.column.tested_subjects")]
    return Table(
        [summary.study.design.validation.column or "", *sizes, *map(RATES.__getitem__, rates)], rows
    )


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
    return Table(_headings("sample", "class", "taken_for", "wrong"), rows)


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
    name = ["m/z"] if summary.study.task.dataset.kind is Kind.SPECTRA else _headings("feature")
    return Table(name + _headings("selected", "rank", "caution"), rows)


def comparison_table(comparison: Comparison, measure: str) -> Table:
    """A column for each study, and their mean ± standard deviation."""
    styles = {"balanced_accuracy": "{:.3f}", "features": "{:,.0f}", "seconds": "{:.2f}"}
    style = styles[measure].format
    rows = []
    for method in comparison.methods:
        values = comparison.across(method, MEASURES[measure])
        spread = f" ± {style(np.std(values, ddof=1))}" if len(values) > 1 else ""
        rows.append([method_title(method), style(np.mean(values)) + spread, *map(style, values)])
    return Table([*_headings("method", "mean"), *comparison.summaries], rows)
