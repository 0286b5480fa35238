"""The columns of a patient list, each with its first values and a choice of what it becomes."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent

from engine.records.imports.columns import FIELDS, FILE, LEFT_OUT, Column
from gui.widgets.inputs import Choice
from gui.widgets.table import Rows

_ROW_HEIGHT = 38
_TITLES = {LEFT_OUT: "– left out –", FILE: "The recording's file"} | {
    name: particular.title for name, particular in FIELDS.items()
}


class SteadyChoice(Choice):
    """Scrolling past it does not change it."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ColumnMap(Rows):
    mapped = Signal(int, str)
    """A column's place, and what the user makes of it."""

    def __init__(self) -> None:
        super().__init__("Column", "First values", "Becomes", row_height=_ROW_HEIGHT)
        self.setSelectionMode(Rows.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.share_width(170, 230)
        self.choices: list[Choice] = []

    def show_columns(self, columns: Sequence[Column], fields: Sequence[str]) -> None:
        """The same columns keep their rows, and so the focus and the scroll position."""
        if list(map(_cells, columns)) != list(map(_cells, self.entries)):
            self.fill(columns, _cells)
            self.choices = [SteadyChoice(partial(self._tell, n)) for n in range(len(columns))]
            for row, choice in enumerate(self.choices):
                self.setIndexWidget(self.cell(row, 2), choice)
            self.doItemsLayout()
        for column, choice in zip(columns, self.choices, strict=True):
            offered = [FILE] if column.field == FILE else [LEFT_OUT, *fields]
            choice.offer(
                offered, column.field, "" if column.field else "⚠ Choose…", _TITLES.__getitem__
            )
            choice.setAccessibleName(column.title)
            choice.setMaxVisibleItems(choice.count())
        undecided = (row for row, column in enumerate(columns) if not column.field)
        self.scrollTo(self.cell(next(undecided, -1)))

    def _tell(self, row: int) -> None:
        if field := self.choices[row].value:
            self.mapped.emit(self.entries[row].place, field)


def _cells(column: Column) -> list[str]:
    return [column.title, " · ".join(text[:60] for text in column.examples)]
