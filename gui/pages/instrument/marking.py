"""A dialog in which the user marks the readings in an instrument's raw text."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QFontDatabase, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from device.discovery.pattern import Proposal, from_marks
from device.discovery.proposal import frame_mark_in, text_lines
from device.discovery.tokens import Token, tokens_in
from device.formats.lines import line_text, without_checksum
from device.messages import Message, listed
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label

_MOST_LINES = 300
_HOW = Message("setup.marking_how")


def _utf16_length(text: str) -> int:
    """Qt counts an emoji as two characters."""
    return len(text.encode("utf-16-le")) // 2


class _RawText(QPlainTextEdit):
    clicked = Signal(int, int)
    """A line, and a place in it."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        cursor = self.cursorForPosition(event.position().toPoint())
        self.clicked.emit(cursor.blockNumber(), cursor.positionInBlock())


class Marking(Dialog):
    def __init__(self, parent: QWidget, take: Callable[[Proposal], object]) -> None:
        super().__init__(parent, Message("setup.marking_title"), Message("setup.marking_confirm"))
        self._take = take
        self._lines: list[str] = []
        self._frame_mark = ""
        self._marks: set[tuple[int, Token]] = set()
        self._proposal: Proposal | None = None
        self.text = _RawText(readOnly=True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.clicked.connect(self._toggle)
        self.lay_out(760, label(_HOW, wrap=True), self.text, grow=self.text)
        self.resize(760, 480)

    def begin(self, data: bytes) -> None:
        self._frame_mark = frame_mark_in(data)
        raw = text_lines(data, self._frame_mark)[-_MOST_LINES:]
        self._lines = [line_text(without_checksum(line) or line) for line in raw]
        self._marks = set()
        self.text.setPlainText("\n".join(self._lines))
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.moveCursor(QTextCursor.MoveOperation.StartOfLine)
        self._show()
        self.open()

    def _span(self, row: int, token: Token) -> tuple[int, ...]:
        return tuple(_utf16_length(self._lines[row][:edge]) for edge in (token.start, token.end))

    def _toggle(self, row: int, place: int) -> None:
        for token in tokens_in(self._lines[row]) if self._lines else ():
            start, end = self._span(row, token)
            if token.is_number and start <= place <= end:
                self._marks ^= {(row, token)}
                break
        self._show()

    def _highlight(self, row: int, token: Token) -> QTextEdit.ExtraSelection:
        start, end = self._span(row, token)
        cursor = QTextCursor(self.text.document().findBlockByNumber(row))
        cursor.setPosition(cursor.position() + start)
        cursor.setPosition(cursor.position() + end - start, QTextCursor.MoveMode.KeepAnchor)
        mark = QTextEdit.ExtraSelection()
        mark.cursor = cursor
        mark.format.setBackground(QColor("#ffd54f"))
        mark.format.setForeground(QColor("black"))
        return mark

    def _show(self) -> None:
        self.text.setExtraSelections([self._highlight(*mark) for mark in self._marks])
        self._proposal = None
        self.tell("")
        try:
            if self._marks:
                self._proposal = found = from_marks(self._lines, self._marks, self._frame_mark)
                names = [name for name in found.wire.fields if name and name not in found.asides]
                self.tell(Message("setup.marked", names=listed(names, 12)), "good")
        except ValueError as error:
            self.tell(Message("setup.not_yet", cause=error), "warn")
        self.confirm.setEnabled(self._proposal is not None)

    def act(self) -> None:
        if self._proposal:
            self.accept()
            self._take(self._proposal)
