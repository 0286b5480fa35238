"""The PDF report of studies side by side."""

from pathlib import Path

from engine.reports.study_tables import comparison_table
from engine.studies.comparison import FIGURES, Comparison
from gui.plots.comparison import draw_comparison
from gui.plots.export import figure_image
from gui.reports.pdf import element, figure_pages, table, write_pdf


def write_comparison_report(path: Path, comparison: Comparison) -> None:
    parts = [element("h1", "Studies side by side")]
    for name, summary in comparison.summaries.items():
        task, validation = summary.study.task, summary.study.design.validation
        facts = f"{task.dataset.describe()}: {task.describe_classes()}; by {validation.describe()}."
        parts.append(f"<p>{element('b', f'{name}.')} {element('span', facts)}</p>")
    for figure in FIGURES:
        parts += [element("h2", figure), table(*comparison_table(comparison, figure))]
    images = {"Balanced accuracy": figure_image(lambda canvas: draw_comparison(canvas, comparison))}
    write_pdf(path, "Breathprint studies", "".join(parts) + figure_pages(images), images)
