"""The flow of participants drawn as a STARD diagram, in which each count is a link."""

import html
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPalette, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsTextItem, QGraphicsView, QMenu

from engine.lab.flow import Box
from gui.plots.canvas import INK
from gui.plots.export import save_scene

_TRUNK, _BRANCH, _ASIDE = 276, 216, 206
"""The widths of boxes."""
_GAP = 22
_LONGEST_TITLE = 60


class _Drawing(QGraphicsScene):
    chosen = Signal(object)

    def __init__(self, root: Box, caption: str, palette: QPalette, links: bool) -> None:
        super().__init__()
        self._boxes, self._palette, self._links = list[Box](), palette, links
        self.items_by_box: list[tuple[Box, QGraphicsTextItem]] = []
        self._place([(root, 0)], 0, _TRUNK)
        bounds = self.itemsBoundingRect()
        if caption:
            note = self.addText(caption)
            note.setDefaultTextColor(QColor(INK))
            note.setTextWidth(bounds.width())
            note.setPos(bounds.left(), bounds.bottom() + 8)
        self.setSceneRect(self.itemsBoundingRect().adjusted(-6, -6, 6, 6))

    def _line(self, box: Box, bold: bool) -> str:
        self._boxes.append(box)
        count, weight = f"n&nbsp;=&nbsp;{len(box.patients):,}", 600 if bold else 400
        if self._links and box.patients:
            style = f"color:{self._palette.link().color().name()}"
            count = f'<a href="{len(self._boxes) - 1}" style="{style}">{count}</a>'
        return (
            f'<tr style="font-weight:{weight}"><td>{html.escape(box.title[:_LONGEST_TITLE])}</td>'
            f'<td align="right" style="padding-left:6px">{count}</td></tr>'
        )

    def _text(self, box: Box, width: float, aside: bool = False) -> QGraphicsTextItem:
        lines = [
            self._line(box, not aside or bool(box.parts)),
            *(self._line(p, False) for p in box.parts),
        ]
        self.addItem(item := QGraphicsTextItem())
        item.document().setDocumentMargin(5)
        item.setDefaultTextColor(self._palette.text().color())
        item.setHtml(f'<table width="100%" cellspacing="0">{"".join(lines)}</table>')
        item.setTextWidth(width)
        item.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        item.setTabChangesFocus(True)
        item.linkActivated.connect(lambda place: self.chosen.emit(self._boxes[int(place)]))
        self.items_by_box.append((box, item))
        return item

    def _frame(self, item: QGraphicsTextItem, left: float, top: float, wash: int) -> QRectF:
        item.setPos(left, top)
        fill, frame = QColor(INK), item.sceneBoundingRect()
        fill.setAlpha(wash)
        self.addRect(frame, QPen(QColor(INK)), fill).setZValue(-1)
        return frame

    def _arrow(self, *points: QPointF) -> None:
        ink = QColor(INK)
        for start, end in pairwise(points):
            self.addLine(start.x(), start.y(), end.x(), end.y(), QPen(ink))
        back, side = QPointF(0, -6), QPointF(3, 0)
        if start.y() == end.y():
            back, side = QPointF(-6, 0), QPointF(0, 3)
        self.addPolygon(QPolygonF([end, end + back + side, end + back - side]), QPen(ink), ink)

    def _place(self, level: list[tuple[Box, float]], top: float, width: float) -> None:
        """Boxes side by side, each with its centre. Then those who left, and the next level."""
        frames = [self._frame(self._text(box, width), x - width / 2, top, 34) for box, x in level]
        bottom, alone = max(frame.bottom() for frame in frames), len(level) == 1
        asides = [
            self._text(box.lost, _TRUNK if alone else _ASIDE, aside=True) if box.lost else None
            for box, _ in level
        ]
        tallest = max((item.boundingRect().height() for item in asides if item), default=0)
        forks = alone and len(level[0][0].next) > 1
        # Beside the trunk, a box of reasons has room to reach past the boxes above and below.
        gap = max(_GAP, tallest - 14 if alone else tallest + 14) + (_GAP if forks else 0)
        below, following = bottom + gap, []
        for (box, x), frame, aside in zip(level, frames, asides, strict=True):
            if aside:
                middle = bottom + (gap - _GAP * forks) / 2 - 1
                left = x + (width / 2 + _GAP if alone else 16)
                self._frame(aside, left, middle - aside.boundingRect().height() / 2, 0)
                self._arrow(QPointF(x, middle), QPointF(left, middle))
            for place, each in enumerate(box.next):
                to = x + (place - (len(box.next) - 1) / 2) * (_BRANCH + _GAP)
                bend = [QPointF(x, below - 11), QPointF(to, below - 11)]
                self._arrow(QPointF(x, frame.bottom()), *bend, QPointF(to, below))
                following.append((each, to))
        if following:
            self._place(following, below, _BRANCH if len(following) > 1 else _TRUNK)


class FlowDiagram(QGraphicsView):
    chosen = Signal(object)
    """The box whose count was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Box, str] | None = None
        self.drawing: _Drawing | None = None
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_flow(self, root: Box, caption: str) -> None:
        self._shown = root, caption
        drawing = _Drawing(root, caption, self.palette(), links=True)
        drawing.chosen.connect(self.chosen)
        self.setScene(drawing)
        self.drawing = drawing
        self._fit()

    def _fit(self) -> None:
        if self.drawing:
            wanted, room = self.drawing.sceneRect(), self.viewport()
            scale = min(1.1, room.width() / wanted.width(), room.height() / wanted.height())
            self.resetTransform()
            self.scale(scale, scale)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """For the keyboard, the counts are a menu."""
        if not (self._shown and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space)):
            event.ignore()
            return
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        for box in (box for box in self._shown[0].walk() if box.patients):
            action = menu.addAction(f"{box.title.replace('&', '&&')}\tn = {len(box.patients):,}")
            action.triggered.connect(lambda _=False, box=box: self.chosen.emit(box))
        menu.popup(self.mapToGlobal(self.rect().topLeft()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange and self._shown:
            self.show_flow(*self._shown)

    def save(self, path: Path) -> None:
        """Black on white, whatever the theme."""
        assert self._shown
        save_scene(_Drawing(*self._shown, QPalette(Qt.GlobalColor.white), links=False), path)
