"""The few building blocks that give every page one look. Text in them is never markup."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from device.errors import explain

STRETCH = None
Part = QWidget | QLayout | int | None
"""A number is a fixed space, and `STRETCH` a yielding one."""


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


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


def menu_button(text: str, actions: Mapping[str, Callable[[], object]]) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", "menu")
    widget.setMenu(menu := QMenu(widget))
    for title, action in actions.items():
        menu.addAction(title).triggered.connect(lambda _=False, action=action: action())
    return widget


def _filled(layout: QBoxLayout, parts: Iterable[Part], spacing: int, grow: Part) -> Any:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, part is grow)
        else:
            layout.addWidget(part, part is grow)
    return layout


def row(*parts: Part, spacing: int = 8, grow: Part = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, grow)


def column(*parts: Part, spacing: int = 8, grow: Part = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, grow)


def form(rows: Mapping[str, QWidget]) -> QFormLayout:
    layout = QFormLayout(verticalSpacing=6, horizontalSpacing=10)
    layout.setContentsMargins(0, 0, 0, 0)
    for title, field in rows.items():
        layout.addRow(title, field)
        layout.labelForField(field).setMinimumSize(72, 28)
    return layout


def facts(texts: Mapping[str, str], title_width: int = 130) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=18, verticalSpacing=6)
    for title, text in texts.items():
        name = label(title, "muted")
        name.setFixedWidth(title_width)
        layout.addRow(name, label(text, wrap=True))
    return layout


def holder(layout: QLayout, margin: int = 0, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    return frame


def card(layout: QLayout, margin: int = 14) -> QFrame:
    return holder(layout, margin, "card")


def lay_out_page(page: QWidget, layout: QLayout) -> None:
    layout.setContentsMargins(12, 12, 12, 12)
    page.setLayout(layout)


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


class Placeholder(QWidget):
    """What an empty view shows: how to begin."""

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


class Fold(QWidget):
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


class Banner(QFrame):
    """A message in place, hidden while there is none."""

    def __init__(self, lasting: bool = False) -> None:
        """A lasting one tells of a state, and goes only with it."""
        super().__init__()
        self.setProperty("role", "banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = [] if lasting else [button("Dismiss", self.clear, "link")]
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

    def clear(self) -> None:
        self.tell("")

    def report_saving(self, path: Path, write: Callable[[Path], object]) -> None:
        """For a small file, or one that only the window's thread can draw."""
        try:
            write(path)
            self.tell(f"Saved {path}")
        except OSError as error:
            self.error(explain(error) or "")


class Rows(QTreeWidget):
    """A flat list with columns, each row standing for one object."""

    chosen = Signal(object)
    """The selected object, or None."""

    def __init__(self, *titles: str) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.entries: list[Any] = []
        self.setHeaderLabels(titles)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.currentItemChanged.connect(lambda: self.chosen.emit(self.current()))

    def share_width(self, *widths: int) -> None:
        """Pixels for all columns but the last. Long text is cut short, and nothing is measured."""
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)

    def fill(self, entries: Iterable[Any], cells: Callable[[Any], Sequence[str]]) -> None:
        """Nothing is selected afterwards, and `chosen` is not sent."""
        self.blockSignals(True)
        self.clear()
        self.entries = list(entries)
        self.addTopLevelItems([QTreeWidgetItem(list(cells(entry))) for entry in self.entries])
        self.blockSignals(False)

    def show_table(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Each entry is its row's number. The scroll position stays."""
        scrolled = self.verticalScrollBar().value()
        self.setColumnCount(len(headings))
        self.setHeaderLabels(headings)
        self.fill(range(len(rows)), rows.__getitem__)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def current(self) -> Any:
        place = self.currentIndex().row()
        return self.entries[place] if place >= 0 else None

    def choose(self, wanted: Callable[[Any], bool] = lambda _: True) -> None:
        """Select the first entry that is wanted, or else the first."""
        place = next((n for n, entry in enumerate(self.entries) if wanted(entry)), 0)
        if item := self.topLevelItem(place):
            self.setCurrentItem(item)
        else:
            self.chosen.emit(None)
