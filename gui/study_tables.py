"""A study's tables as text, for the window and for the report."""

from engine.studies.metrics import RATES, Estimate, rate_text
from engine.studies.names import method_title
from engine.studies.summary import Summary

Table = tuple[list[str], list[list[str]]]
"""Headings, and rows."""


def _with_spread(rate: str, estimate: Estimate) -> str:
    value, spread = rate_text(rate, estimate.value), rate_text(rate, estimate.spread).rstrip("%")
    return value if spread == "–" else f"{value} ± {spread}"


def summary_table(summary: Summary, intervals: bool) -> Table:
    """Each rate with its 95% interval, or else with its spread over splits."""
    rows = [
        [
            method_title(method),
            *(
                own.overall[r].describe(r) if intervals else _with_spread(r, own.overall[r])
                for r in RATES
            ),
            f"{own.features:,.0f}",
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
