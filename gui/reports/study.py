"""Draws a study's report as a PDF."""

from pathlib import Path

from engine.checks.check import Check
from engine.datasets.overview import Overview
from engine.reports.study import figure_names, study_report
from engine.studies.curves import overview_of
from engine.studies.panels import selected_features
from engine.studies.summary import Summary
from gui.application import start_qt
from gui.plots.class_curves import draw_classes
from gui.plots.export import Draw, figure_image
from gui.plots.panel_figures import draw_biomarkers
from gui.plots.study_figures import FIGURES
from gui.reports.pdf import write_pdf


def report_figures(summary: Summary, method: str, curves: Overview) -> dict[str, Draw]:
    """How to draw each figure that the report names."""
    found = selected_features(summary, method)
    drawings: dict[str, Draw] = {
        "data": lambda canvas: draw_classes(canvas, curves),
        "biomarkers": lambda c: draw_biomarkers(c, summary, curves, method, found).select(found[0]),
        **{figure.key: figure.of(summary, method) for figure in FIGURES},
    }
    return {name: drawings[name] for name in figure_names(summary, method)}


def write_report_without_window(summary: Summary, checks: list[Check], path: Path) -> None:
    start_qt(with_window=False)
    study, method = summary.study, summary.best_method
    curves = overview_of(study.task.dataset, study.design.settings)
    images = {name: figure_image(d) for name, d in report_figures(summary, method, curves).items()}
    write_pdf(path, study_report(summary, method, checks), images)
