"""The title, hint and buttons of an empty view."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, row


class Placeholder(QWidget):
    def __init__(self, title: str = "", hint: str = "", *actions: QWidget) -> None:
        super().__init__()
        self._title, self._hint = label(title, "title", True), label(hint, "muted", True)
        for text in (self._title, self._hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(STRETCH, *actions, STRETCH)
        self.setLayout(column(STRETCH, self._title, self._hint, 6, buttons, STRETCH))
        self.setContentsMargins(60, 0, 60, 0)

    def say(self, title: str, hint: str = "") -> None:
        self._title.setText(title)
        self._hint.setText(hint)
