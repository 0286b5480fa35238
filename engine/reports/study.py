"""The report of a study."""

from collections.abc import Iterator

from device.messages import Message
from engine.base.origins import is_simulated
from engine.checks.check import Check, CheckKind, verdict
from engine.checks.review import of_one_method
from engine.methods.registry import method_title, parts
from engine.reports.document import Block, Figure, Heading, Paragraph, Report, Style, Table
from engine.reports.methods_section import methods_section
from engine.reports.study_tables import (
    class_table,
    error_table,
    feature_table,
    method_table,
    step_table,
    summary_table,
)
from engine.studies.listing import source_title
from engine.studies.metrics import Estimate
from engine.studies.outcomes import reliance_shares
from engine.studies.panels import selected_features
from engine.studies.summary import Summary

_MOST_ROWS = 15
_MOST_METHODS_ON_ONE_PAGE = 14


def figure_title(name: str) -> str:
    return Message(f"reports.figure.{name}")


def figure_names(summary: Summary, method: str) -> list[str]:
    """The figures that this study can show, with that method in view."""
    details = {name for each in summary.methods for name in summary.details(each)}
    several_classifiers = len({parts(each)[1] for each in summary.of_the_breath_paper}) > 1
    applies = {
        "data": True,
        "biomarkers": bool(selected_features(summary, method)),
        "comparison": True,
        "over_time": bool(summary.study.forward),
        "classifiers": several_classifiers,
        "overlap": "selected" in details,
        "panel_size": "curve" in details,
        "ranks": several_classifiers,
        "sweeps": "sweep_scores" in details,
        "roc": True,
        "confusion": True,
        "reliance": any(reliance_shares(summary.results, each) for each in summary.methods),
        "map": "map" in summary.details(method),
        "loss": "loss" in details,
        "reconstruction": "loss" in details,
    }
    return [name for name, holds in applies.items() if holds]


def _checks(checks: list[Check]) -> Iterator[Block]:
    yield Heading(Message("reports.heading.checks"))
    yield Paragraph(verdict(checks))
    for check in sorted(checks, key=lambda check: not check.concern):
        is_question = check.kind is CheckKind.COMPARISON
        lead = check.title if is_question else Message("reports.lead", title=check.title)
        yield Paragraph(check.full_text, Style.WARNING if check.concern else Style.PLAIN, lead)
        if check.table:
            yield Table(check.table[0], check.table[1:])


def _results(summary: Summary, method: str) -> Iterator[Block]:
    headings, rows = summary_table(summary, intervals=False)
    yield Heading(Message("reports.heading.results"), new_page=True)
    yield Table(headings[:-2], [row[:-2] for row in rows])
    yield Heading(Message("reports.heading.intervals"), len(rows) > _MOST_METHODS_ON_ONE_PAGE)
    yield method_table(summary, Estimate.describe_interval)
    if summary.study.forward:
        yield Heading(Message("reports.heading.by_step", method=method_title(method)))
        yield step_table(summary, method)
    yield Heading(Message("reports.heading.by_class", method=method_title(method)))
    yield class_table(summary, method, before_interval="\n")
    lists = {
        Message("reports.heading.errors"): error_table(summary, method),
        Message("reports.heading.features"): feature_table(
            selected_features(summary, method), summary
        ),
    }
    title: str
    for title, (headings, rows) in lists.items():
        if len(rows) > _MOST_ROWS:
            title = Message(
                "reports.heading.first_rows", title=title, shown=_MOST_ROWS, count=len(rows)
            )
        if rows:
            yield from (Heading(title), Table(headings, rows[:_MOST_ROWS]))


def study_report(summary: Summary, method: str, checks: list[Check]) -> Report:
    """`method` is the one that is shown in detail."""
    study, footer = summary.study, Message("reports.study.footer")
    blocks: list[Block] = [
        Paragraph(Message("reports.study.begun", day=study.created_at[:10]), Style.MUTED)
    ]
    if is_simulated(study.task.dataset.origin):
        footer = Message("reports.study.simulated_footer")
        blocks.append(Paragraph(Message("reports.study.simulated"), Style.WARNING))
    blocks += _checks(of_one_method(checks, method))
    blocks.append(Heading(Message("reports.heading.methods")))
    for title, text in methods_section(study).items():
        blocks.append(Paragraph(text, lead=Message("reports.lead", title=title)))
    blocks += _results(summary, method)
    for place, name in enumerate(figure_names(summary, method)):
        blocks += [Heading(figure_title(name), new_page=place % 2 == 0), Figure(name)]
    return Report(Message("reports.study.title", source=source_title(study.source)), footer, blocks)
