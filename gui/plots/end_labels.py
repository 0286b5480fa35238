"""Each trace's name and last value, written beside its end instead of in a legend."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

WIDTH = 150
_LINE_HEIGHT = 15


def reading_text(value: float) -> str:
    if np.isnan(value):
        return "–"
    return format(value, "z.3f" if abs(value) < 10 else ".4g" if abs(value) < 1000 else ".0f")


def spread(wanted: np.ndarray, gap: float, low: float, high: float) -> np.ndarray:
    """Positions near the wanted ones, in their order, at least `gap` apart, within the bounds."""
    order = np.argsort(wanted, kind="stable")
    offsets = gap * np.arange(len(wanted))
    slack = wanted[order] - offsets
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    placed = np.empty(len(wanted))
    placed[order] = np.clip(middle, low, max(high - offsets[-1], low)) + offsets
    return placed


class EndLabels(pg.GraphicsWidget):
    def __init__(self, view: pg.ViewBox, names: list[str], colours: list[QColor]) -> None:
        super().__init__()
        self.setFixedWidth(WIDTH)
        self._view, self._names, self._colours = view, names, colours
        self._values = np.full(len(names), np.nan)

    def set_values(self, values: np.ndarray) -> None:
        self._values = values
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        room = self.mapRectFromScene(self._view.sceneBoundingRect()).height()
        shown = max(int(room // _LINE_HEIGHT), 1)
        values = self._values[:shown]
        ends = [self._view.mapViewToScene(QPointF(0, value)) for value in np.nan_to_num(values)]
        wanted = np.array([self.mapFromScene(end).y() for end in ends]) - _LINE_HEIGHT / 2
        tops = spread(wanted, _LINE_HEIGHT, 0, room - _LINE_HEIGHT)
        middle = Qt.AlignmentFlag.AlignVCenter
        for name, colour, value, top in zip(self._names, self._colours, values, tops, strict=False):
            box = QRectF(2, top, WIDTH - 2, _LINE_HEIGHT)
            number = reading_text(value)
            metrics = painter.fontMetrics()
            width = WIDTH - 18 - metrics.horizontalAdvance(number)
            painter.fillRect(QRectF(2, top + 6, 8, 3), colour)
            painter.setPen(colour)
            text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, width)
            painter.drawText(box.adjusted(12, 0, 0, 0), middle, text)
            painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, number)
