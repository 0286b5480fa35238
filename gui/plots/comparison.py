"""Each method's balanced accuracy in several studies, as in Levner's Figure 1."""

from device.messages import Message
from engine.methods.registry import method_title
from engine.studies.comparison import Comparison
from gui.plots.canvas import Canvas, name_ticks
from gui.plots.prediction_figures import add_estimate, axis_title

_RATE = "balanced_accuracy"


def draw_comparison(canvas: Canvas, comparison: Comparison) -> None:
    canvas.clear()
    canvas.add_key(comparison.summaries, note=Message("plots.pooled_with_intervals"), per_line=4)
    plot, count = canvas.add_plot(1, 0, axis_title(_RATE)), len(comparison.summaries)
    name_ticks(plot, "left", list(map(method_title, comparison.methods)))
    plot.showGrid(x=True, alpha=0.15)
    for series, summary in enumerate(comparison.summaries.values()):
        offset = 0.6 * (series - (count - 1) / 2) / count
        for place, method in enumerate(comparison.methods):
            estimate = summary.methods[method].overall[_RATE]
            add_estimate(plot, estimate, _RATE, place + offset, series, across=True)
