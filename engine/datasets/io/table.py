"""A file's table: its column names, and its cells as text or numbers."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import mode
from typing import NamedTuple, Self

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import fold, tidy
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.units import base_unit, split_unit

LARGEST_NUMBER = 1e18
"""Past this, squares overflow the single precision that models compute in."""
_MISSING = {"", "-", "--", "?", "na", "n/a", "nan", "#n/a", "null", "none"}
_GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?\s*")
_WELL_FORMED = re.compile(
    r"\s*+[-+−]?(\d*([.,]\d*)?|\d{1,3}(,\d{3})+(\.\d*)?|\d{1,3}(\.\d{3})+(,\d*)?)([eE][-+]?\d+)?\s*"
)
_THOUSANDS = re.compile(r"[\xa0\u202f'’](?<=\d.)(?=\d{3})")
_PLAIN_NUMBERS = re.compile(r"(?:-?\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?(?:\n|$))*+")
_POINT_TO_COMMA = str.maketrans({".": None, ",": ".", "−": "-"})
_PLAIN = str.maketrans({",": None, "−": "-"})


def is_missing(cell: str | None) -> bool:
    return cell is None or cell.strip().lower() in _MISSING


class Hints(NamedTuple):
    """What the caller expects of a file. Its reader may make use of them."""

    header_words: Collection[str]
    """Column names, beside the usual ones."""
    all_numbers: bool
    """A body of plain numbers need not be kept as text, and is then read several times faster."""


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
    notes: tuple[str, ...] = ()
    """What it took to make a table of the file."""
    stamps: Sequence[str] | None = None
    """Of a terminal's log: the time of day of each line of the file."""
    transposed: bool = False
    """Its rows are the file's columns."""

    @classmethod
    def of(
        cls,
        name: str,
        header: list[str],
        cells: np.ndarray,
        units: list[str] | None = None,
        row_numbers: np.ndarray | None = None,
    ) -> Self:
        numbers = np.arange(len(cells)) + 1 if row_numbers is None else row_numbers
        return cls(name, header, units or [""] * len(header), cells, numbers, 0 * numbers, None)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def keys(self) -> list[str]:
        return [fold(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for key in map(fold, names):
            if self.keys.count(key) > 1:
                raise UserError(Message("files.column_twice", file=self.name, column=key))
            if key in self.keys:
                return self.keys.index(key)
        return None

    def require(self, name: str) -> int:
        if (column := self.find(name)) is None:
            names = listed(filter(None, self.header), 30)
            raise UserError(Message("files.no_column", file=self.name, column=name, names=names))
        return column

    def place(self, row: int, column: int) -> str:
        title, number = self.header[column] or column + 1, self.row_numbers[row]
        down, across = (title, number) if self.transposed else (number, title)
        return Message("files.place", file=self.name, row=down, column=across)

    def cell_error(self, fault: str, row: int, column: int, **details: object) -> UserError:
        return UserError(Message(f"files.cell.{fault}", place=self.place(row, column), **details))

    def title(self, column: int) -> str:
        return self.header[column] or Message("files.column", number=column + 1)

    def select(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            cells=self.cells[rows],
            row_numbers=self.row_numbers[rows],
            empty_rows_before=self.empty_rows_before[rows],
        )

    def of_columns(self, columns: Sequence[int]) -> Self:
        header, units = ([names[c] for c in columns] for names in (self.header, self.units))
        return replace(self, header=header, units=units, cells=self.cells[:, columns])

    def without_unnamed_empty_columns(self) -> Self:
        """Drops the columns that a separator at the end of each line leaves."""
        width = len(self.header)
        while width > 1 and not self.header[width - 1] and not any(self.text(width - 1)):
            width -= 1
        return replace(self, header=self.header[:width], cells=self.cells[:, :width])

    def text(self, column: int) -> list[str]:
        cells = self.cells[:, column]
        tidied = {cell: tidy("" if cell is None else str(cell)) for cell in set(cells)}
        return [tidied.get(cell, "") for cell in cells]

    def is_numeric(self, column: int) -> bool:
        """Whether most cells are numbers. One stray word is then an error, not a text column."""
        present = self._probe(column)
        return 2 * sum(looks_numeric(split_unit(cell)[0]) for cell in present) >= len(present)

    def _probe(self, column: int) -> list[str]:
        """Some of its filled cells; none if all of those are plain numbers, as they mostly are."""
        if self.cells.dtype != object:
            return []
        probe = list(filter(None, self.cells[:: max(1, len(self) // 25), column].tolist()))
        if _PLAIN_NUMBERS.fullmatch("\n".join(probe)):
            return []
        return [cell for cell in probe if not is_missing(cell)]

    def unit(self, column: int) -> str:
        """The commonest unit behind a column's numbers, or else that in the row of units."""
        units = [unit for cell in self._probe(column) if (unit := split_unit(cell)[1])]
        return mode(units) if units else self.units[column].strip(" -[]()")

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """(rows, columns), NaN where a cell is empty."""
        cells = self.cells[:, columns]
        last = self.cells[:, max(columns)] if cells.dtype == object else ()
        if short := [self.row_numbers[row] for row, cell in enumerate(last) if cell is None]:
            raise UserError(Message("files.row_too_short", file=self.name, row=short[0]))
        try:
            values = cells.astype(float)
        except ValueError:
            bare, factors = self._without_units(cells, columns)
            values = self._numbers_as_typed(bare, columns) * factors
        if (huge := np.argwhere(np.abs(values) > LARGEST_NUMBER)).size:
            row, place = huge[0]
            raise self.cell_error("too_large", row, columns[place], cell=cells[row, place])
        return values

    def _without_units(
        self, cells: np.ndarray, columns: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray | float]:
        """The bare numbers, and the factors that bring them to their column's unit."""
        # Wide tables are spared a look at each column.
        if not any(
            cell[-1:] > "9" or "%" in cell
            for cell in set(cells[:: max(1, len(self) // 25)].ravel())
            if not is_missing(cell)
        ):
            return cells, 1.0
        bare, factors = cells.copy(), np.ones(cells.shape)
        for place, column in enumerate(columns):
            if not (usual := self.unit(column)):
                continue
            base, scale = base_unit(usual)
            for row, (number, unit) in enumerate(map(split_unit, cells[:, place])):
                own_base, own_scale = base_unit(unit) if unit and unit != usual else (base, scale)
                if own_base != base:
                    raise self.cell_error(
                        "other_unit", row, column, cell=cells[row, place], unit=usual
                    )
                bare[row, place], factors[row, place] = number, own_scale / scale
        return bare, factors

    def _numbers_as_typed(self, cells: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        def fail(cell: str, fault: str) -> UserError:
            row, place = np.argwhere(cells == cell)[0]
            return self.cell_error(fault, row, columns[place], cell=cell[:40])

        distinct = list(dict.fromkeys(cells.ravel()))
        if _THOUSANDS.search("\n".join(distinct)):
            cells = np.vectorize(partial(_THOUSANDS.sub, ""), [object])(cells)
            distinct = list(dict.fromkeys(cells.ravel()))
        marked = (cell for cell in distinct if "," in cell or cell.count(".") > 1)
        if typo := next((cell for cell in marked if not _WELL_FORMED.fullmatch(cell)), None):
            raise fail(typo, "no_number")
        commas = [cell for cell in distinct if "," in cell]
        points = [cell for cell in distinct if "." in cell and "," not in cell]
        decimal_comma = not all(map(_GROUPED.fullmatch, commas))
        if commas and not decimal_comma and not points:
            may_be_decimal = all(cell.count(",") == 1 and "." not in cell for cell in commas)
            if may_be_decimal and self.separator != ";":
                raise fail(commas[0], "ambiguous_comma")
            decimal_comma = may_be_decimal
        if decimal_comma and (points := list(filter(looks_numeric, points))):
            odd = min(commas, points, key=len)[0]
            raise fail(odd, "other_decimal_mark")
        marks = _POINT_TO_COMMA if decimal_comma else _PLAIN
        parsed = dict.fromkeys(filter(is_missing, distinct), math.nan)
        for cell in distinct:
            with suppress(ValueError):
                parsed[cell] = float(cell.translate(marks))
            if cell not in parsed:
                raise fail(cell, "no_number")
        return np.fromiter(map(parsed.get, cells.ravel()), float, cells.size).reshape(cells.shape)
