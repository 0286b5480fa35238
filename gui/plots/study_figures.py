"""A study's figures. Each draws on a cleared canvas, for the window or for the report."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.studies.names import parts
from engine.studies.panels import panels
from engine.studies.summary import Summary
from gui.plots import breath_figures, panel_figures, prediction_figures
from gui.plots.canvas import Canvas


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[Canvas, Summary, str], None]
    by_method: bool = True
    applies: Callable[[Summary, str], object] = lambda *_: True

    def of(self, summary: Summary, method: str) -> Callable[[Canvas], None]:
        return lambda canvas: self.draw(canvas, summary, method)


def _classifiers(summary: Summary) -> int:
    """How many are compared; none, if any method is not FEATURES+CLASSIFIER."""
    names = {parts(method)[1] for method in summary.methods}
    return 0 if "" in names else len(names)


def _draw_comparison(canvas: Canvas, summary: Summary, method: str) -> None:
    draw = (
        breath_figures.draw_classifiers
        if _classifiers(summary)
        else prediction_figures.draw_methods
    )
    draw(canvas, summary, method)


FIGURES = (
    Figure("Comparison", _draw_comparison, False),
    Figure("Overlap", panel_figures.draw_overlap, False, lambda summary, _: panels(summary)),
    Figure(
        "Panel size",
        panel_figures.draw_panel_sizes,
        False,
        lambda s, _: panel_figures.with_curves(s),
    ),
    Figure("Ranks", breath_figures.draw_ranks, False, lambda summary, _: _classifiers(summary) > 1),
    Figure("Sweeps", breath_figures.draw_sweeps, False, lambda s, _: breath_figures.swept(s)),
    Figure("ROC", prediction_figures.draw_roc),
    Figure("Confusion", prediction_figures.draw_confusion),
    Figure("Map", prediction_figures.draw_map, True, lambda s, method: "map" in s.details(method)),
    Figure("Loss", breath_figures.draw_loss, False, breath_figures.autoencoder_pictures),
    Figure(
        "Reconstruction",
        breath_figures.draw_reconstruction,
        False,
        breath_figures.autoencoder_pictures,
    ),
)
