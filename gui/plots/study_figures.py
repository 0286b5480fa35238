"""A study's figures. Each draws on a cleared canvas, for the window or for the report."""

from collections.abc import Callable
from dataclasses import dataclass

from device.messages import Message
from engine.methods.registry import method_title, parts
from engine.studies.outcomes import reliance_shares
from engine.studies.panels import panels
from engine.studies.summary import Summary
from gui.plots import breath_figures, panel_figures, prediction_figures
from gui.plots.canvas import Canvas
from gui.plots.occlusion import draw_reliance


@dataclass(frozen=True)
class Figure:
    key: str
    draw: Callable[[Canvas, Summary, str], None]
    by_method: bool = True
    applies: Callable[[Summary, str], object] = lambda *_: True

    @property
    def title(self) -> str:
        return Message(f"plots.figure.{self.key}")

    def of(self, summary: Summary, method: str) -> Callable[[Canvas], None]:
        return lambda canvas: self.draw(canvas, summary, method)


def _classifiers(summary: Summary) -> int:
    return len({parts(method)[1] for method in summary.of_the_breath_paper})


def _draw_reliance(canvas: Canvas, summary: Summary, method: str) -> None:
    """Of the method in view, or else of one that can tell."""
    able = next(
        m
        for m in (method, "auto", *summary.methods)
        if m in summary.methods and _tells_reliance(summary, m)
    )
    assert summary.study.task.dataset.grid
    draw_reliance(
        canvas,
        summary.study.task.dataset.grid,
        reliance_shares(summary.results, able),
        method_title(able),
        "" if able == method else Message("plots.reliance.unable", method=method_title(method)),
    )


def _tells_reliance(summary: Summary, method: str) -> bool:
    return bool(reliance_shares(summary.results, method))


FIGURES = (
    Figure("comparison", prediction_figures.draw_methods, False),
    Figure("classifiers", breath_figures.draw_classifiers, False, lambda s, _: _classifiers(s) > 1),
    Figure("overlap", panel_figures.draw_overlap, False, lambda summary, _: panels(summary)),
    Figure(
        "panel_size",
        panel_figures.draw_panel_sizes,
        False,
        lambda s, _: panel_figures.with_curves(s),
    ),
    Figure("ranks", breath_figures.draw_ranks, False, lambda summary, _: _classifiers(summary) > 1),
    Figure("sweeps", breath_figures.draw_sweeps, False, lambda s, _: breath_figures.swept(s)),
    Figure("roc", prediction_figures.draw_roc),
    Figure("confusion", prediction_figures.draw_confusion),
    Figure(
        "reliance", _draw_reliance, True, lambda s, _: any(_tells_reliance(s, m) for m in s.methods)
    ),
    Figure("map", prediction_figures.draw_map, True, lambda s, method: "map" in s.details(method)),
    Figure("loss", breath_figures.draw_loss, False, breath_figures.autoencoder_pictures),
    Figure(
        "reconstruction",
        breath_figures.draw_reconstruction,
        False,
        breath_figures.autoencoder_pictures,
    ),
)
