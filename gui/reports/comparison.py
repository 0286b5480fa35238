"""Draws the report of studies side by side as a PDF."""

from pathlib import Path

from engine.reports.comparison import comparison_report
from engine.studies.comparison import Comparison
from gui.plots.comparison import draw_comparison
from gui.plots.export import figure_image
from gui.reports.pdf import write_pdf


def write_comparison_report(path: Path, comparison: Comparison) -> None:
    image = figure_image(lambda canvas: draw_comparison(canvas, comparison))
    write_pdf(path, comparison_report(comparison), {"comparison": image})
