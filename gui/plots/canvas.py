"""The canvas, colours and marks that all plots share. They read on light, dark and paper."""

import html
from collections.abc import Callable, Iterable, Sequence
from itertools import batched

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPen
from PySide6.QtWidgets import QGraphicsTextItem

from device.messages import Message

INK = "#78828e"
SERIES = (
    "#2f7fd9", "#e8710a", "#22a058", "#d9363e", "#9061d8", "#a5703f",
    "#e05aa8", "#0fa8b5", "#a3a000", "#6b7a99", "#f08f7a", "#5d5fe0",
)  # fmt: skip
_SHAPES, _GLYPHS = ("o", "s", "t1", "d"), "●■▲◆"
_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


def colour(place: int, alpha: int = 255) -> QColor:
    result = QColor(SERIES[place % len(SERIES)])
    result.setAlpha(alpha)
    return result


def pen(place: int, width: float = 2, dashed: bool = True) -> QPen:
    """Dashes take over where the colours run out."""
    style = _DASHES[place // len(SERIES) % len(_DASHES) * dashed]
    return pg.mkPen(colour(place), width=width, style=style)


def add_line(plot: pg.PlotItem, x: ArrayLike, y: ArrayLike, stroke: QPen) -> pg.PlotCurveItem:
    """A smooth line, for figures that are drawn once."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    line = pg.PlotCurveItem(x, y, pen=stroke, antialias=True, connect="finite")
    plot.addItem(line)
    return line


def add_dots(
    plot: pg.PlotItem, x: ArrayLike, y: ArrayLike, place: int, filled: bool = True, size: int = 8
) -> None:
    """Each series has its own shape as well as its colour."""
    shape, brush = _SHAPES[place % len(_SHAPES)], colour(place, 255 * filled)
    style = {"symbol": shape, "size": size, "pen": pen(place % len(SERIES), 1), "brush": brush}
    plot.addItem(pg.ScatterPlotItem(x, y, antialias=True, **style))


def add_bars(plot: pg.PlotItem, **options: object) -> None:
    plot.addItem(pg.BarGraphItem(pen=pg.mkPen(None), **options))


def with_unit(title: str, unit: str) -> str:
    return Message("plots.with_unit", title=title, unit=unit) if unit else title


def use_small_ticks(plot: pg.PlotItem, side: str) -> None:
    plot.getAxis(side).setTickFont(QFont(QFont().family(), 7))


def name_ticks(plot: pg.PlotItem, side: str, names: Sequence[str]) -> None:
    """An axis of names at 0, 1, 2..., from the left or from the top."""
    names, axis = [name[:22] for name in names], plot.getAxis(side)
    axis.setTicks([list(enumerate(names))])
    axis.setStyle(hideOverlappingLabels=False)
    if side == "left":
        widest = max(map(QFontMetrics(QFont()).horizontalAdvance, names))
        axis.setWidth(widest + (36 if axis.labelText else 12))
        plot.invertY()
    (plot.setYRange if side == "left" else plot.setXRange)(-0.5, len(names) - 0.5, padding=0)


def add_matrix(
    plot: pg.PlotItem,
    names: Sequence[str],
    shades: np.ndarray,
    text: Callable[[int, int], str],
    ink: QColor,
) -> None:
    """A square table of tiles, shaded from 0 to 1."""
    for side in ("left", "bottom"):
        name_ticks(plot, side, names)
    rows, columns = np.indices(shades.shape).reshape(2, -1)
    brushes = [colour(0, int(14 + 150 * shade)) for shade in np.nan_to_num(shades.ravel())]
    add_bars(plot, x=columns, y=rows, width=0.97, height=0.95, brushes=brushes)
    for row, column in zip(rows, columns, strict=True):
        if words := text(row, column):
            item = pg.TextItem(words, ink, anchor=(0.5, 0.5))
            item.setPos(column, row)
            plot.addItem(item)


class Canvas(pg.GraphicsLayoutWidget):
    zoom_hint: str = Message("plots.zoom_hint")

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
        self.ci.layout.setRowStretchFactor(row, 1)
        self.ci.layout.activate()
        self.resizeEvent(None)  # a key, while alone, shrank the layout to its own height
        return plot

    def add_note(self, text: str, row: int = 0, span: int = 1) -> None:
        self._add_line_of_text(html.escape(text), row, span)

    def add_key(
        self,
        names: Iterable[str],
        span: int = 1,
        places: Sequence[int] = (),
        note: str = "",
        per_line: int = 7,
    ) -> None:
        """A legend across the top row. `places` gives each name's colour, if not in turn."""
        entries = []
        for turn, name in enumerate(names):
            place = places[turn] if places else turn
            ink, glyph = colour(place).name(), _GLYPHS[place % len(_GLYPHS)]
            entries.append(
                f'<span style="color:{ink}">{glyph}</span>&nbsp;{html.escape(name[:60])}'
            )
        lines = map(" &nbsp; ".join, batched(entries, per_line, strict=False))
        self._add_line_of_text("<br>".join(filter(None, [*lines, html.escape(note)])), 0, span)

    def _add_line_of_text(self, markup: str, row: int, span: int) -> None:
        # Not a LabelItem, whose width would push the plots out of the view.
        line = pg.GraphicsWidget()
        line.text = text = QGraphicsTextItem(line)  # Python must keep it alive
        text.setDefaultTextColor(QColor(INK))
        text.setHtml(markup)
        line.setFixedHeight(text.boundingRect().height())
        self.addItem(line, row, 0, colspan=span)
