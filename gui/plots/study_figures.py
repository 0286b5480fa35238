"""A study's figures. Each draws on a cleared canvas, for the window or for the report."""

from collections.abc import Callable
from dataclasses import dataclass

from device.messages import Message
from engine.methods.registry import method_title
from engine.studies.outcomes import reliance_shares
from engine.studies.summary import Summary
from gui.plots import breath_figures, panel_figures, prediction_figures
from gui.plots.canvas import Canvas
from gui.plots.occlusion import draw_reliance
from gui.plots.over_time import draw_over_time


@dataclass(frozen=True)
class Figure:
    key: str
    draw: Callable[[Canvas, Summary, str], None]
    by_method: bool = True

    def of(self, summary: Summary, method: str) -> Callable[[Canvas], None]:
        return lambda canvas: self.draw(canvas, summary, method)


def _draw_reliance(canvas: Canvas, summary: Summary, method: str) -> None:
    """Of the method in view, or else of one that can tell."""
    results, grid = summary.results, summary.study.task.dataset.grid
    candidates = (m for m in (method, "auto", *summary.methods) if m in summary.methods)
    able = next(m for m in candidates if reliance_shares(results, m))
    remark = "" if able == method else Message("plots.reliance.unable", method=method_title(method))
    assert grid
    draw_reliance(canvas, grid, reliance_shares(results, able), method_title(able), remark)


FIGURES = (
    Figure("comparison", prediction_figures.draw_methods, False),
    Figure("over_time", draw_over_time),
    Figure("classifiers", breath_figures.draw_classifiers, False),
    Figure("overlap", panel_figures.draw_overlap, False),
    Figure("panel_size", panel_figures.draw_panel_sizes, False),
    Figure("ranks", breath_figures.draw_ranks, False),
    Figure("sweeps", breath_figures.draw_sweeps, False),
    Figure("roc", prediction_figures.draw_roc),
    Figure("confusion", prediction_figures.draw_confusion),
    Figure("reliance", _draw_reliance),
    Figure("map", prediction_figures.draw_map),
    Figure("loss", breath_figures.draw_loss, False),
    Figure("reconstruction", breath_figures.draw_reconstruction, False),
)
