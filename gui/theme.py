"""Light and dark, following the system."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

import resources

_COLOURS = {
    "window": ("#f2f4f6", "#15181c"),
    "surface": ("#ffffff", "#1f2329"),
    "line": ("#e0e4e8", "#30363d"),
    "edge": ("#c3cad1", "#49515b"),
    "text": ("#1b2229", "#e7ebef"),
    "muted": ("#5f6a76", "#9aa4af"),
    "accent": ("#0b7285", "#3bc2d6"),
    "on_accent": ("#ffffff", "#06222a"),
    "good": ("#1f7a3d", "#5fcf80"),
    "warn": ("#8a5a00", "#f2bd5a"),
    "bad": ("#b8302a", "#ff8b82"),
    "info_wash": ("#e1f2f5", "#1b3840"),
    "warn_wash": ("#fdf0d2", "#3d3217"),
    "bad_wash": ("#fce6e4", "#432321"),
}
_Role = QPalette.ColorRole
_ROLES = {
    "window": [_Role.Window, _Role.AlternateBase],
    "surface": [_Role.Base, _Role.Button],
    "text": [_Role.WindowText, _Role.Text, _Role.ButtonText],
    "muted": [_Role.PlaceholderText],
    "accent": [_Role.Highlight, _Role.Accent, _Role.Link],
    "on_accent": [_Role.HighlightedText],
}


def apply_theme(app: QApplication, dark: bool) -> None:
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours["surface"]), QColor(colours["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[name]))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["muted"]))
    app.setPalette(palette)
    sheet = Template((resources.FOLDER / "style.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.safe_substitute(colours, folder=resources.FOLDER.as_posix()))


def follow_system_theme(app: QApplication) -> None:
    def apply(scheme: Qt.ColorScheme) -> None:
        apply_theme(app, scheme is Qt.ColorScheme.Dark)

    app.setStyle("Fusion")
    apply(app.styleHints().colorScheme())
    app.styleHints().colorSchemeChanged.connect(apply)
