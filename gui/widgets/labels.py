"""Labels, whose text is never markup, and the roles that the style sheet knows."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget


def restyle(widget: QWidget, **properties: str) -> None:
    """Set the `role` or `tone` that resources/style.qss selects by."""
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if wrap:
        widget.setMinimumWidth(1)  # or one long word would widen the window
    widget.setProperty("role", role)
    return widget


def show_text(widget: QLabel, text: str | None) -> None:
    """Without text the label takes no room."""
    widget.setText(text or "")
    widget.setVisible(bool(text))
