"""Finds a file's header row among its titles, comments and units."""

import re
from itertools import filterfalse
from statistics import median_high

from engine.base.text import fold, tidy
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.units import is_unit, split_unit

_COMMENT = re.compile(r"\s*(#|//|```)")
SURE_COMMENT = re.compile(r"\s*(#+\s|#[^\W\d]\w*[:|=]|//|```)")
_MARK = re.compile(r"\s*(?:#+(?!N/A|[A-Z/0]+[!?]|\d)|//|%(?=\s|$))\s*")
_HEADER_TAG = re.compile(r"(header|columns?|fields|names|labels|format)\s*[:=]\s*", re.IGNORECASE)

Row = list[str]


def count_filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def count_numeric(row: Row) -> int:
    others = filterfalse(looks_numeric, row[:500])
    return min(len(row), 500) - sum(not split_unit(cell)[1] for cell in others)


def find_header(rows: list[Row], usual: list[Row], words: set[str]) -> tuple[Row | None, int]:
    """The columns' names, if they have any, and the place of the first row below them."""
    width = median_high(map(len, usual))
    marked = (bool(_MARK.match(row[0])) for row in rows)
    comments = next((place for place, mark in enumerate(marked) if not mark), 0)
    place, body = _find_plain_header(rows[comments:], usual, words)
    body += comments
    if place is not None:
        return column_names(rows[comments + place]), body
    # NumPy, gnuplot and many loggers write their header as a comment.
    commented = (_names_in_comment(row, width, words) for row in reversed(rows[:body]))
    return next(filter(None, commented), None), body


def _names_in_comment(row: Row, width: int, words: set[str]) -> Row | None:
    if not (mark := _MARK.match(row[0])):
        return None
    names = [row[0][mark.end() :], *row[1:]]
    if not names[0] and len(names) == width:
        names[0] = "#"  # which heads a column of row numbers
    names = names[not names[0] :]
    if names and (tag := _HEADER_TAG.match(names[0])):
        names = [names[0][tag.end() :], *names[1:]]
        names = names[not names[0] :]
        if count_filled(names) == 1:
            names = re.split(r"[,;|]" if re.search(r"[,;|]", names[0]) else r"\s+", names[0])
    while len(names) > width and not names[-1].strip():
        names.pop()
    fits = len(names) == width > 1 and count_filled(names) >= max(2, width - 1)
    is_remark = any(":" in name for name in names) or all(map(is_unit, names))
    # Numbers are readings or settings, unless they are the many m/z of a table of spectra.
    is_spectra = width > 20 and not words.isdisjoint(map(fold, names))
    wordy = 2 * count_numeric(names) < min(width, 500) or is_spectra
    return list(map(tidy, names)) if fits and wordy and not is_remark else None


def _find_plain_header(
    rows: list[Row], usual: list[Row], words: set[str]
) -> tuple[int | None, int]:
    """The place of the header, if there is one, and of the first row below it."""
    filled, numeric = median_high(map(count_filled, usual)), median_high(map(count_numeric, usual))
    width = median_high(map(len, usual))

    def could_be_header(row: Row) -> bool:
        wide = count_filled(row) >= max(min(2, filled), 0.4 * filled)
        return wide and not SURE_COMMENT.match(row[0])

    def is_named(row: Row) -> bool:
        cells = row if len(row) < 100 else row[:50] + row[-50:]
        wide = count_filled(row) >= max(2, 0.75 * filled) and not SURE_COMMENT.match(row[0])
        return wide and any(fold(cell) in words for cell in cells)

    def is_detail(row: Row) -> bool:
        """Such as `Laser, 220` above two columns of numbers."""
        return numeric == width == 2 and row[0][:1].isalpha() and count_numeric(row) == 1

    def is_data(row: Row) -> bool:
        return count_numeric(row) >= max(1, numeric / 2) and not (
            is_comment(row, width) or is_detail(row)
        )

    def likeness(place: int) -> tuple[bool, int, int]:
        """A sentence above columns parted by spaces can have more words than the header."""
        return count_filled(rows[place]) <= width, len(set(rows[place]) - {""}), place

    first_data = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    above = [i for i in range(first_data) if could_be_header(rows[i]) and not is_detail(rows[i])]
    if 2 * numeric < min(filled, 500):  # mostly text, so only its names mark the header
        named = [i for i, row in enumerate(rows) if is_named(row)]
        if found := named or above:
            return found[0], found[0] + 1
    above = [i for i in above if not all(map(is_unit, rows[i]))] or above
    best = max(above, key=likeness, default=None)
    # A header of m/z values looks like data, but has names too, and only titles above it.
    titles_only = best is None or count_filled(rows[best]) < 0.75 * filled
    if titles_only and first_data < len(rows) and is_named(rows[first_data]):
        best = first_data
    if best is not None:
        return best, best + 1
    if first_data < len(rows) and _counts_columns(rows[first_data]):
        return first_data, first_data + 1
    return None, first_data if first_data < len(rows) else 0


def _counts_columns(row: Row) -> bool:
    """pandas' header for unnamed columns: 0, 1, 2..."""
    numbers = [cell.strip() for cell in row if cell.strip()]
    return len(numbers) > 2 and numbers == [str(n) for n in range(len(numbers))]


def column_names(row: Row) -> list[str]:
    return [tidy(SURE_COMMENT.sub("", row[0], count=1)), *map(tidy, row[1:])]


def is_comment(row: Row, width: int) -> bool:
    """Whether a row is a comment. `#12` or `#N/A` at the start of a full row is data."""
    if SURE_COMMENT.match(row[0]) or row[0] == "#":
        return True
    return _COMMENT.match(row[0]) is not None and count_filled(row) < max(2, width / 2)


def is_units_row(row: Row, usual: list[Row]) -> bool:
    all_numbers = count_numeric(usual[-1]) == count_filled(usual[-1])
    return all(map(is_unit, row)) or (not count_numeric(row) and all_numbers)
