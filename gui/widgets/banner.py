"""A strip across a page that shows a message or an error."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from device.errors import explain
from device.messages import Message
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import row


class Banner(QFrame):
    """A message in place, hidden while there is none."""

    def __init__(self, lasting: bool = False) -> None:
        """A lasting one tells of a state, and goes only with it."""
        super().__init__()
        self.setProperty("role", "banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = [] if lasting else [button(Message("widgets.dismiss"), self.clear, "link")]
        layout = row(self.message, *dismiss, grow=self.message)
        layout.setContentsMargins(12, 8, 12, 8)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, tone: str = "") -> None:
        self.message.setText(text)
        restyle(self, tone=tone)
        self.setVisible(bool(text))

    def error(self, text: str) -> None:
        self.tell(text, "bad")

    def tell_saved(self, path: Path) -> None:
        self.tell(Message("widgets.saved", path=path))

    def clear(self) -> None:
        self.tell("")

    def report_saving(self, path: Path, write: Callable[[Path], object]) -> None:
        """For a small file, or one that only the window's thread can draw."""
        try:
            write(path)
            self.tell_saved(path)
        except OSError as error:
            self.error(explain(error) or "")
