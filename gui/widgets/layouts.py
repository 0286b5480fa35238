"""Rows, columns, forms and cards, with the same spacing on every page."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QFrame, QLayout, QScrollArea, QWidget

from gui.widgets.labels import label

STRETCH = None
Part = QWidget | QLayout | int | None
"""A number is a fixed space, and `STRETCH` a yielding one."""


def _box(
    direction: QBoxLayout.Direction, parts: Iterable[Part], spacing: int, grow: Part
) -> QBoxLayout:
    layout = QBoxLayout(direction)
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


def row(*parts: Part, spacing: int = 8, grow: Part = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, grow)


def even_row(*parts: Part, spacing: int) -> QBoxLayout:
    """Its parts share the width equally."""
    layout = row(*parts, spacing=spacing)
    for place in range(len(parts)):
        layout.setStretch(place, 1)
    return layout


def column(*parts: Part, spacing: int = 8, grow: Part = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, grow)


def form[Title: str](rows: Mapping[Title, QWidget], title_width: int = 72) -> QFormLayout:
    layout = QFormLayout(verticalSpacing=6, horizontalSpacing=10)
    layout.setContentsMargins(0, 0, 0, 0)
    for title, field in rows.items():
        layout.addRow(label(title), field)
        layout.labelForField(field).setMinimumSize(title_width, 28)
    return layout


def facts[Title: str](texts: Mapping[Title, str], title_width: int = 130) -> QFormLayout:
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


def show_form(area: QScrollArea, rows: Mapping[str, QWidget], title_width: int = 72) -> None:
    """In place of the area's last. It scrolls only when it is long."""
    area.setWidget(content := holder(form(rows, title_width)))
    area.setFixedHeight(min(content.sizeHint().height(), 300))
    area.setVisible(bool(rows))


def tab_through(*widgets: QWidget) -> None:
    for first, second in pairwise(widgets):
        QWidget.setTabOrder(first, second)
