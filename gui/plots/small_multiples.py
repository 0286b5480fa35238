"""A small plot for each sensor. It is painted directly, as 128 plots with axes are slow."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from device.messages import Message
from gui.plots.canvas import INK, colour, pen
from gui.plots.downsampling import Downsampled, times_of
from gui.plots.end_labels import reading_text
from gui.plots.traces import SHADE, sample_span, value_range

_LINE = 16
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class SmallMultiples(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._downsampled: Downsampled | None = None
        self._shown: Sequence[int] = ()
        self._level: np.ndarray | None = None
        self._cursor: int | None = None

    def draw(
        self,
        downsampled: Downsampled,
        shown: Sequence[int],
        level: np.ndarray | None,
        cursor: int | None,
    ) -> None:
        self._downsampled, self._shown = downsampled, shown
        self._level, self._cursor = level, cursor
        self.update()

    def _cells(self) -> list[QRectF]:
        count, room = len(self._shown), self.height() - _LINE
        across = min(count, math.ceil(math.sqrt(count * self.width() / (1.7 * max(room, 1)))))
        width, height = self.width() / across, room / math.ceil(count / across)
        first = QRectF(0, 0, width, height).adjusted(5, _LINE, -5, -4)
        return [first.translated(n % across * width, n // across * height) for n in range(count)]

    def time_at(self, point: QPointF) -> float | None:
        if not self._downsampled or not (
            cell := next((c for c in self._cells() if c.contains(point)), None)
        ):
            return None
        start, end = self._downsampled.span
        return start + (end - start) * (point.x() - cell.left()) / cell.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (downsampled := self._downsampled) or not len(downsampled.x):
            return
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSize(8 if len(self._shown) <= 36 else 6)
            painter.setFont(font)
            for column, cell in zip(self._shown, self._cells(), strict=True):
                self._paint_cell(painter, downsampled, column, cell)
            painter.setPen(QColor(INK))
            below = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter
            painter.drawText(QRectF(self.rect()), below, self._caption(downsampled))

    def _caption(self, downsampled: Downsampled) -> str:
        what = "readings" if self._level is None else "change"
        unit = "steps" if downsampled.recording.time is None else "seconds"
        start, end = downsampled.span
        if self._cursor is None:
            return Message(f"plots.multiples.{what}_{unit}", start=start, end=end)
        at = times_of(downsampled.recording)[self._cursor]
        return Message(f"plots.multiples_at.{what}_{unit}", start=start, end=end, at=at)

    def _paint_cell(
        self, painter: QPainter, downsampled: Downsampled, column: int, cell: QRectF
    ) -> None:
        recording, (start, end) = downsampled.recording, downsampled.span
        level = 0 if self._level is None else self._level[column]
        y = downsampled.y[:, column] - level
        low, high = value_range(y)

        def across(time: np.ndarray | float) -> np.ndarray:
            return np.asarray(cell.left() + (time - start) / (end - start) * cell.width())

        if sample := sample_span(recording):
            left, right = across(np.array(sample))
            painter.fillRect(QRectF(left, cell.top(), right - left, cell.height()), QColor(*SHADE))
        painter.setPen(QColor(120, 130, 142, 70))
        painter.drawRect(cell)
        painter.setPen(pen(column, 1, dashed=False))
        down = cell.bottom() - (y - low) / (high - low) * cell.height()
        painter.drawPath(pg.arrayToQPath(across(downsampled.x), down, connect="finite"))
        sensor, title = recording.sensors[column], cell.adjusted(0, -_LINE + 2, 0, 0)
        value = recording.values[-1 if self._cursor is None else self._cursor, column] - level
        painter.setPen(colour(column))
        painter.drawText(title, _LEFT, sensor.name)
        painter.setPen(QColor(INK))
        if cell.width() > 120:
            painter.drawText(title, _RIGHT, f"{reading_text(value)} {sensor.unit}")
            scale = cell.adjusted(3, 1, 0, -1)
            painter.drawText(scale, _LEFT, f"{high:.3g}")
            painter.drawText(
                scale.adjusted(0, 0, -3, 0), _RIGHT | Qt.AlignmentFlag.AlignBottom, f"{low:.3g}"
            )
        elif self._cursor is not None:
            painter.drawText(cell, _RIGHT, reading_text(value))
        if self._cursor is not None:
            x = float(across(times_of(recording)[self._cursor]))
            painter.drawLine(QPointF(x, cell.top()), QPointF(x, cell.bottom()))
