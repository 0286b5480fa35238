"""Push buttons, with an action or a menu of actions."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QMenu, QPushButton


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


def menu_button[Title: str](
    text: str, actions: Mapping[Title, Callable[[], object]]
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", "menu")
    widget.setMenu(menu := QMenu(widget))
    for title, action in actions.items():
        menu.addAction(title).triggered.connect(lambda _=False, action=action: action())
    if not actions:
        widget.hide()
    return widget
