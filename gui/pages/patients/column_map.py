"""The columns of a patient list, each with its first values and a choice of what it becomes."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent

from device.messages import Message
from engine.lab.imports import Preview
from gui.widgets.inputs import Choice
from gui.widgets.table import Rows


class SteadyChoice(Choice):
    """A drop-down list that ignores the mouse wheel."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ColumnMap(Rows):
    mapped = Signal(int, str)
    """A column's place, and what the user makes of it."""

    def __init__(self) -> None:
        super().__init__(
            Message("patients.import.column"),
            Message("patients.import.first_values"),
            Message("patients.import.becomes"),
            row_height=38,
        )
        self.setSelectionMode(Rows.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.share_width(170, 230)
        self.choices: list[Choice] = []
        self._places: list[int] = []

    def show_columns(self, preview: Preview) -> None:
        """The same columns keep their rows, and so the focus and the scroll position."""
        columns = preview.columns
        rows = [[c.title, " · ".join(text[:60] for text in c.examples)] for c in columns]
        self._places = [column.place for column in columns]
        if rows != self.entries:
            self.fill(rows, list)
            self.choices = [SteadyChoice(partial(self._tell, n)) for n in range(len(columns))]
            for row, choice in enumerate(self.choices):
                self.setIndexWidget(self.cell(row, 2), choice)
            self.doItemsLayout()
        for column, choice in zip(columns, self.choices, strict=True):
            nothing = "" if column.field else Message("patients.import.choose")
            choice.offer(preview.fields_for(column), column.field, nothing)
            choice.setAccessibleName(column.title)
            choice.setMaxVisibleItems(choice.count())
        undecided = (row for row, column in enumerate(columns) if not column.field)
        self.scrollTo(self.cell(next(undecided, -1)))

    def _tell(self, row: int) -> None:
        if field := self.choices[row].value:
            self.mapped.emit(self._places[row], field)
