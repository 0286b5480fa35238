"""Can I believe this? The checks as sentences, with their tables."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from device.messages import listed
from engine.base.text import counted
from engine.checks.check import Check
from gui.widgets.fold import Fold
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, holder, row


def verdict(checks: Sequence[Check]) -> str:
    concerns = [check.title.lower() for check in checks if check.concern]
    return (
        f"{counted(len(concerns), 'concern')}: {listed(concerns)}."
        if concerns
        else "No check raised a concern."
    )


def _table(rows: list[list[str]]) -> QLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(24)
    for place, cells in enumerate(rows):
        for across, text in enumerate(cells):
            grid.addWidget(label(text, "" if place else "muted"), place, across)
    return row(grid, STRETCH)


def checks_view(checks: Sequence[Check]) -> QWidget:
    """Concerns come first."""
    entries = []
    for check in sorted(checks, key=lambda check: not check.concern):
        title = label("⚠ " * check.concern + check.title, "heading", wrap=True)
        title.setFixedWidth(184)
        restyle(title, tone="warn" * check.concern)
        figures = [Fold("Figures", _table(check.table))] if check.table else []
        answer = column(label(check.full_text, wrap=True), *figures, STRETCH, spacing=2)
        entries.append(row(column(title, STRETCH), answer, grow=answer))
    return holder(column(*entries, spacing=10))
