"""A collapsible section."""

from PySide6.QtWidgets import QLayout, QWidget

from gui.widgets.buttons import button
from gui.widgets.layouts import column, holder


class Collapsible(QWidget):
    """Fields that stay folded away until they are wanted."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self._title, self._content = title, holder(content)
        self._button = button("", self.toggle, "link")
        self.setLayout(column(self._button, self._content, spacing=4))
        self.toggle()

    def toggle(self) -> None:
        self._content.setHidden(not self._content.isHidden())
        self._button.setText(f"{'▸' if self._content.isHidden() else '▾'} {self._title}")
