"""One look for every plot, in colours that read on light, on dark and on paper."""

import html

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

INK = "#78828e"
SERIES = (
    "#2f7fd9", "#e8710a", "#22a058", "#d9363e", "#9061d8", "#a5703f",
    "#e05aa8", "#0fa8b5", "#a3a000", "#6b7a99", "#f08f7a", "#5d5fe0",
)  # fmt: skip
_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


def colour(place: int, alpha: int = 255) -> QColor:
    result = QColor(SERIES[place % len(SERIES)])
    result.setAlpha(alpha)
    return result


def pen(place: int, width: float = 2) -> QPen:
    """Dashes take over where the colours run out."""
    style = _DASHES[place // len(SERIES) % len(_DASHES)]
    return pg.mkPen(colour(place), width=width, style=style)


class Canvas(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackground(None)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(2, 6, 6, 2)

    def add_plot(
        self, row: int, column: int, x: str = "", y: str = "", title: str = ""
    ) -> pg.PlotItem:
        plot = self.addPlot(row, column, enableMenu=False)
        plot.hideButtons()
        plot.setMouseEnabled(False, False)
        for side, text in (("bottom", x), ("left", y)):
            axis = plot.getAxis(side)
            axis.setPen(INK)
            axis.setTextPen(INK)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, tickLength=3)
            if text:
                axis.setLabel(html.escape(text), color=INK)
        if title:
            plot.setTitle(f"<b>{html.escape(title)}</b>", color=INK, size="9pt")
        return plot
