"""A read-only table of plain text, with a row for each of some objects."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QHeaderView, QTreeView

type _Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY, _SIZE = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.SizeHintRole
_ROWS_MEASURED = 100


class _TextModel(QAbstractTableModel):
    headings: Sequence[str] = ()
    texts: Sequence[Sequence[str]] = ()
    row_size: QSize | None = None

    def replace(self, headings: Sequence[str], texts: Sequence[Sequence[str]]) -> None:
        self.beginResetModel()
        self.headings, self.texts = headings, texts
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.texts)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: _Index, role: int = _DISPLAY) -> str | QSize | None:
        if role == _DISPLAY and index.column() < len(cells := self.texts[index.row()]):
            return cells[index.column()]
        return self.row_size if role == _SIZE and index.column() == 0 else None

    def headerData(self, section: int, _: Qt.Orientation, role: int = _DISPLAY) -> str | None:
        return self.headings[section] if role == _DISPLAY and section < len(self.headings) else None


class Rows(QTreeView):
    """A flat list with columns, each row standing for one entry."""

    chosen = Signal(object)
    """The current entry, or None."""

    def __init__(self, *headings: str, row_height: int = 0) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True)
        self.entries: list[Any] = []
        self._model = _TextModel(self)
        self._model.headings = headings
        self._model.row_size = QSize(0, row_height) if row_height else None
        self.header().setDefaultSectionSize(40)  # the least that the last column takes
        self.setModel(self._model)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(_ROWS_MEASURED)
        self.selectionModel().currentRowChanged.connect(lambda: self.chosen.emit(self.current()))

    def sizeHintForColumn(self, column: int) -> int:
        """Qt measures the rows near those in view. The longest text may be far from them."""
        lengths = [len(cells[column]) if column < len(cells) else 0 for cells in self._model.texts]
        longest = self.cell(lengths.index(max(lengths)) if lengths else -1, column)
        return max(super().sizeHintForColumn(column), self.sizeHintForIndex(longest).width())

    def share_width(self, *widths: int) -> None:
        """Pixels for all columns but the last. Long text is cut short, and nothing is measured."""
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)

    def fill(self, entries: Iterable[Any], cells: Callable[[Any], Sequence[str]]) -> None:
        """Nothing is selected afterwards, and `chosen` is not sent."""
        self.entries = list(entries)
        self._model.replace(self._model.headings, list(map(cells, self.entries)))

    def show_table(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Each entry is its row's number. The scroll position stays."""
        scrolled = self.verticalScrollBar().value()
        self.entries = list(range(len(rows)))
        self._model.replace(headings, rows)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def cell(self, row: int, column: int = 0) -> QModelIndex:
        """Invalid where there is no such cell."""
        return self._model.index(row, column)

    def current(self) -> Any:
        place = self.currentIndex().row()
        return self.entries[place] if place >= 0 else None

    def selected(self) -> list[Any]:
        """From the top down."""
        places = sorted(index.row() for index in self.selectionModel().selectedRows())
        return [self.entries[place] for place in places]

    def choose(self, wanted: Callable[[Any], bool] = lambda _: True) -> None:
        """Select the first entry that is wanted, or else the first."""
        if self.entries:
            place = next((n for n, entry in enumerate(self.entries) if wanted(entry)), 0)
            self.setCurrentIndex(self.cell(place))
        else:
            self.chosen.emit(None)
