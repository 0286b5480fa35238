"""The checks of a study or a model, as sentences with their tables."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from device.messages import Message
from engine.checks.check import Check
from gui.widgets.collapsible import Collapsible
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, holder, row
from gui.widgets.table import Rows


def _table(rows: list[list[str]]) -> QLayout:
    """As large as its content: the page around it scrolls."""
    table = Rows()
    table.setSelectionMode(Rows.SelectionMode.NoSelection)
    table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setSizeAdjustPolicy(Rows.SizeAdjustPolicy.AdjustToContents)
    table.show_table(rows[0], rows[1:])
    return row(table)


def checks_view(checks: Sequence[Check]) -> QWidget:
    """Concerns come first."""
    entries = []
    for check in sorted(checks, key=lambda check: not check.concern):
        title = label(f"⚠ {check.title}" if check.concern else check.title, "heading", wrap=True)
        title.setFixedWidth(184)
        restyle(title, tone="warn" if check.concern else "")
        tables = [_table(check.table)] if check.table else []
        figures = [Collapsible(Message("widgets.check_figures"), table) for table in tables]
        answer = column(label(check.full_text, wrap=True), *figures, STRETCH, spacing=2)
        entries.append(row(column(title, STRETCH), answer, grow=answer))
    return holder(column(*entries, spacing=10))
