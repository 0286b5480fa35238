"""The body of a file under its column names, and its cells as text or numbers."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from device.errors import UserError
from engine.datasets.cells import looks_numeric
from engine.words import fold, listed, tidy

LARGEST_NUMBER = 1e18
"""Past this, squares overflow the single precision that models compute in."""
_MISSING = {"", "-", "--", "?", "na", "n/a", "nan", "#n/a", "null", "none"}
_GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?\s*")
_POINT_TO_COMMA = str.maketrans({".": None, ",": ".", "−": "-"})
_PLAIN = str.maketrans({",": None, "−": "-"})


def is_missing(cell: str | None) -> bool:
    return cell is None or cell.strip().lower() in _MISSING


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    header: list[str]
    units: list[str]
    cells: np.ndarray
    """(rows, columns) of text, with None past the end of a short row; or of plain numbers."""
    row_numbers: np.ndarray
    empty_rows_before: np.ndarray
    separator: str | None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def keys(self) -> list[str]:
        return [fold(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for key in map(fold, names):
            if self.keys.count(key) > 1:
                raise UserError(f"{self.name} has two columns named '{key}'. Rename one.")
            if key in self.keys:
                return self.keys.index(key)
        return None

    def require(self, name: str) -> int:
        if (column := self.find(name)) is None:
            names = listed(filter(None, self.header), 30)
            raise UserError(f"{self.name} has no column '{name}'. Its columns are: {names}.")
        return column

    def place(self, row: int, column: int) -> str:
        title = self.header[column] or column + 1
        return f"{self.name}, row {self.row_numbers[row]}, column {title}"

    def select(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            cells=self.cells[rows],
            row_numbers=self.row_numbers[rows],
            empty_rows_before=self.empty_rows_before[rows],
        )

    def without_unnamed_empty_columns(self) -> Self:
        """Those at the right are what a separator at the end of each line leaves."""
        width = len(self.header)
        while width > 1 and not self.header[width - 1] and not any(self.text(width - 1)):
            width -= 1
        return replace(self, header=self.header[:width], cells=self.cells[:, :width])

    def text(self, column: int) -> list[str]:
        cells = self.cells[:, column]
        tidied = {cell: tidy("" if cell is None else str(cell)) for cell in set(cells)}
        return [tidied.get(cell, "") for cell in cells]

    def is_numeric(self, column: int) -> bool:
        """By majority, so that one stray word is an error in a number column, not a text column."""
        if self.cells.dtype != object:
            return True
        probe = self.cells[:: max(1, len(self) // 25), column]
        present = [cell for cell in probe if not is_missing(cell)]
        return 2 * sum(map(looks_numeric, present)) >= len(present)

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """(rows, columns), NaN where a cell is empty."""
        cells = self.cells[:, columns]
        if cells.dtype == object and (
            short := [row for row, cell in enumerate(self.cells[:, max(columns)]) if cell is None]
        ):
            raise UserError(
                f"{self.name}, row {self.row_numbers[short[0]]}: fewer cells than the table has "
                "columns. Complete or delete that row."
            )
        try:
            values = cells.astype(float)
        except ValueError:
            values = self._numbers_as_typed(cells, columns)
        if (huge := np.argwhere(np.abs(values) > LARGEST_NUMBER)).size:
            row, place = huge[0]
            raise UserError(
                f"{self.place(row, columns[place])}: '{cells[row, place]}' is no reading. "
                "Correct it or empty the cell."
            )
        return values

    def _numbers_as_typed(self, cells: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        def fail(cell: str, complaint: str) -> UserError:
            row, place = np.argwhere(cells == cell)[0]
            return UserError(f"{self.place(row, columns[place])}: '{cell[:40]}' {complaint}")

        distinct = list(dict.fromkeys(cells.ravel()))
        commas = [cell for cell in distinct if "," in cell and looks_numeric(cell)]
        points = [cell for cell in distinct if "." in cell and "," not in cell]
        decimal_comma = not all(map(_GROUPED.fullmatch, commas))
        if commas and not decimal_comma and not points:
            may_be_decimal = all(cell.count(",") == 1 and "." not in cell for cell in commas)
            if may_be_decimal and self.separator != ";":
                raise fail(commas[0], "may hold a decimal comma or thousands. Use a decimal point.")
            decimal_comma = may_be_decimal
        if decimal_comma and points:
            odd = min(commas, points, key=len)[0]
            raise fail(odd, "has another decimal mark than the rest. Use one throughout.")
        marks = _POINT_TO_COMMA if decimal_comma else _PLAIN
        parsed = dict.fromkeys(filter(is_missing, distinct), math.nan)
        for cell in distinct:
            with suppress(ValueError):
                if "," not in cell or looks_numeric(cell):
                    parsed[cell] = float(cell.translate(marks))
            if cell not in parsed:
                raise fail(cell, "is not a number. Correct it or empty the cell.")
        return np.fromiter(map(parsed.get, cells.ravel()), float, cells.size).reshape(cells.shape)
