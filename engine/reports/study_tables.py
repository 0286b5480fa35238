"""A study's tables as text, for the window and for the report."""

from collections.abc import Sequence

import numpy as np

from engine.datasets.dataset import Kind
from engine.methods.registry import method_title
from engine.studies.comparison import FIGURES, Comparison
from engine.studies.metrics import RATES, Estimate, rate_text
from engine.studies.panels import Pick
from engine.studies.summary import Summary

Table = tuple[list[str], list[list[str]]]
"""Headings, and rows."""


def _with_spread(rate: str, estimate: Estimate) -> str:
    value, spread = rate_text(rate, estimate.value), rate_text(rate, estimate.spread).rstrip("%")
    if spread == "–":
        return value
    return f"{value} ± {spread}" + f" ({estimate.undefined} undefined)" * bool(estimate.undefined)


def count_text(mean: float, spread: float) -> str:
    return f"{mean:,.0f}" + f" ± {spread:,.1f}" * (spread > 0)


def summary_table(summary: Summary, intervals: bool) -> Table:
    """Each rate with its 95% interval, or else with its spread over splits."""
    rows = [
        [
            method_title(method),
            *(
                own.overall[r].describe(r) if intervals else _with_spread(r, own.overall[r])
                for r in RATES
            ),
            count_text(own.features, own.features_spread),
            f"{own.seconds:.1f}",
        ]
        for method, own in summary.methods.items()
    ]
    return ["Method", *RATES.values(), "Features", "Seconds"], rows


def class_table(summary: Summary, method: str) -> Table:
    classes = zip(summary.study.task.classes, summary.methods[method].by_class, strict=True)
    rows = [
        [name, *(estimates[rate].describe(rate) for rate in RATES)] for name, estimates in classes
    ]
    return ["Class, against the rest", *RATES.values()], rows


def error_table(summary: Summary, method: str) -> Table:
    task = summary.study.task
    rows = [
        [
            task.dataset.samples[row].name[-60:],
            task.dataset.samples[row].label,
            task.classes[called],
            f"{wrong} of {tested}",
        ]
        for row, wrong, tested, called in summary.methods[method].errors()
    ]
    return ["Sample", "Class", "Taken for", "Wrong"], rows


def pick_table(found: Sequence[Pick], summary: Summary) -> Table:
    spectra = summary.study.task.dataset.kind is Kind.SPECTRA
    rows = [
        [
            pick.name,
            f"{pick.times} of {len(summary.results)}",
            f"{pick.mean_rank:.1f}",
            "⚠ Matrix region" * pick.in_matrix_region,
        ]
        for pick in found
    ]
    return ["m/z" if spectra else "Feature", "Selected", "Rank", "Caution"], rows


def comparison_table(comparison: Comparison, figure: str) -> Table:
    """A column for each study, and their mean ± standard deviation."""
    style = {"Balanced accuracy": "{:.3f}", "Features": "{:,.0f}", "Seconds": "{:.2f}"}[
        figure
    ].format
    rows = []
    for method in comparison.methods:
        values = comparison.across(method, FIGURES[figure])
        spread = f" ± {style(np.std(values, ddof=1))}" if len(values) > 1 else ""
        rows.append([method_title(method), style(np.mean(values)) + spread, *map(style, values)])
    return ["Method", "Mean", *comparison.summaries], rows
