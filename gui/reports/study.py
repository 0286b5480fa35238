"""A study's PDF report."""

from pathlib import Path, PurePath

from PySide6.QtGui import QImage

from engine.base.origins import is_simulated
from engine.checks.check import Check
from engine.datasets.overview import Overview
from engine.methods.names import method_title
from engine.reports.study_tables import class_table, error_table, pick_table, summary_table
from engine.studies.curves import overview_of
from engine.studies.narrative import methods_section
from engine.studies.panels import picks
from engine.studies.summary import Summary
from gui.application import start_qt
from gui.plots.classes import draw_classes
from gui.plots.export import Draw, figure_image
from gui.plots.panel_figures import draw_biomarkers
from gui.plots.study_figures import FIGURES
from gui.reports.pdf import (
    NEW_PAGE,
    element,
    figure_pages,
    table,
    write_pdf,
)
from gui.widgets.checks_view import verdict

_MOST_ROWS = 15


def report_figures(summary: Summary, method: str, curves: Overview) -> dict[str, Draw]:
    figures: dict[str, Draw] = {"Data": lambda canvas: draw_classes(canvas, curves)}
    if found := picks(summary, method):
        figures["Biomarkers"] = lambda canvas: draw_biomarkers(
            canvas, summary, curves, method, found
        ).select(found[0])
    for figure in FIGURES:
        if figure.applies(summary, method):
            figures[figure.title] = figure.of(summary, method)
    return figures


def write_report(
    path: Path, summary: Summary, method: str, checks: list[Check], images: dict[str, QImage]
) -> None:
    """`method` is the one that is shown in detail."""
    from engine.checks.review import of_one_method  # loads scikit-learn

    study, checks = summary.study, of_one_method(checks, method)
    simulated = is_simulated(study.task.dataset.origin)
    headings, errors = error_table(summary, method)
    columns, spreads = summary_table(summary, intervals=False)
    intervals = summary_table(summary, intervals=True)[1]
    class_columns, classes = class_table(summary, method)
    parts = [
        element("h1", f"Study of {PurePath(study.source).name}"),
        element("p", f"Begun {study.created_at[:10]}. For research use.", 'class="muted"'),
        element("p", "Simulated data: these figures are no evidence.", 'class="warn"') * simulated,
        element("h2", "Can I believe this?"),
        element("p", verdict(checks)),
        *map(_check_paragraph, sorted(checks, key=lambda check: not check.concern)),
        element("h2", "Methods"),
        *(
            f"<p>{element('b', f'{title}.')} {element('span', text)}</p>"
            for title, text in methods_section(study).items()
        ),
        element("h2", "Results, with spread over splits", NEW_PAGE),
        table(columns[:-2], [row[:-2] for row in spreads]),
        element("h2", "95% intervals, features and time", NEW_PAGE * (len(intervals) > 14)),
        table(columns, [[row[0], *map(_interval_only, row[1:-2]), *row[-2:]] for row in intervals]),
        element("h2", f"{method_title(method)}, by class"),
        table(
            class_columns, [[row[0], *(c.replace(" (", "\n(") for c in row[1:])] for row in classes]
        ),
    ]
    if errors:
        shown = f", the first {_MOST_ROWS} of {len(errors)}" * (len(errors) > _MOST_ROWS)
        parts += [
            element("h2", f"Its misclassified samples{shown}"),
            table(headings, errors[:_MOST_ROWS]),
        ]
    if found := picks(summary, method):
        shown = f", the first {_MOST_ROWS} of {len(found):,}" * (len(found) > _MOST_ROWS)
        parts += [
            element("h2", f"Its selected features{shown}"),
            table(*pick_table(found[:_MOST_ROWS], summary)),
        ]
    parts.append(figure_pages(images))
    write_pdf(path, "Breathprint study" + " of simulated data" * simulated, "".join(parts), images)


def _check_paragraph(check: Check) -> str:
    title = element(
        "b",
        check.title.removesuffix("?") + ("?" if "?" in check.title else "."),
        'class="warn"' * check.concern,
    )
    return f"<p>{title} {element('span', check.full_text)}</p>" + (
        table(check.table[0], check.table[1:]) if check.table else ""
    )


def _interval_only(cell: str) -> str:
    return cell.partition("(")[2].rstrip(")") or "–"


def write_report_without_window(summary: Summary, checks: list[Check], path: Path) -> None:
    start_qt(with_window=False)
    method = summary.best_method
    figures = report_figures(
        summary, method, overview_of(summary.study.task.dataset, summary.study.design.settings)
    )
    write_report(
        path,
        summary,
        method,
        checks,
        {title: figure_image(draw) for title, draw in figures.items()},
    )
