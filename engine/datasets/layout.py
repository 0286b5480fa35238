"""Finding the header and the body among titles, comments, units and empty rows."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from statistics import median_high

import numpy as np

from device.errors import UserError
from engine.datasets.cells import UNICODE, check_cell_count, looks_numeric, read_text
from engine.datasets.files import File
from engine.datasets.table import Table
from engine.datasets.workbook import WORKBOOKS, workbook_rows
from engine.words import fold, tidy

MAX_COLUMNS = 500_000
_HEADER_WORDS = {"file", "filename", "label", "sample", "subject", "time", "phase", "m/z"}
_HEADER_WITHIN_ROWS = 200
_UNIT = re.compile(
    r"[\[(]?(|-+|[mμk]?[vas]|[km]?(ohms?|ω)|°?[cf]|k|%(rh)?|rh|sec|min|h|pp[mb]|a\.?u|hz|da"
    r"|counts?|adc|years?|h?pa)[\])]?"
)
_COMMENT = re.compile(r"\s*(#|//|```)")
_SURE_COMMENT = re.compile(r"\s*(#+\s|//|```)")

Row = list[str]


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _numeric(row: Row) -> int:
    return sum(map(looks_numeric, row[:500]))


def read_table(file: File, header_words: Collection[str] = (), all_numbers: bool = False) -> Table:
    """`header_words` are column names that the caller expects, beside the usual ones.

    With `all_numbers`, a body of plain numbers is read several times faster, and not kept as text.
    """
    words = _HEADER_WORDS | set(map(fold, header_words))
    if file.suffix in WORKBOOKS:
        return _table(file.name, workbook_rows(file), None, words)
    text = read_text(file)
    if all_numbers and len(text.lines) > _HEADER_WITHIN_ROWS:
        with suppress(ValueError, UserError):  # the full reading copes, or names the cell
            top = _table(file.name, text.rows(_HEADER_WITHIN_ROWS), text.separator, words)
            numbers = text.numbers(top.row_numbers[0] - 1)
            if numbers.shape[1] == len(top.header):
                rows = np.arange(len(numbers))
                return replace(
                    top,
                    cells=numbers,
                    row_numbers=rows + top.row_numbers[0],
                    empty_rows_before=0 * rows,
                )
    return _table(file.name, text.rows(), text.separator, words)


def read_list(file: File, key_words: Collection[str], encoding: str | None = None) -> Table:
    """A table of text, in Unicode unless its encoding is given: names are too short to guess from.

    The first row with one of these words heads it, or else the first wide row. All below count.
    """
    encodings = [encoding] if encoding else UNICODE
    text = None if file.suffix in WORKBOOKS else read_text(file, encodings)
    rows, keys = text.rows() if text else workbook_rows(file), set(map(fold, key_words))
    used = [place for place, row in enumerate(rows) if _filled(row)]
    if not (top := [rows[place] for place in used[:_HEADER_WITHIN_ROWS]]):
        raise UserError(f"{file.name} is empty.")
    widest = max(map(_filled, top))
    headed = [n for n, row in enumerate(top) if keys & set(map(fold, row))]
    start = (headed or [n for n, row in enumerate(top) if 2 * _filled(row) > widest])[0]
    header, body = _names(rows[used[start]]), used[start + 1 :]
    if not body:
        raise UserError(f"{file.name} has a header but no rows below it.")
    check_cell_count(file.name, len(body) * len(header))
    for place in body if text else ():
        continued = (line for cell in rows[place] for line in cell.split("\n")[1:])
        if text and any(line.count(text.separator) >= len(header) - 1 > 0 for line in continued):
            raise UserError(
                f"{file.name}, row {place + 1}: a quote is left open. Close or remove it."
            )
    cells = np.array([_to_width(file.name, i, rows[i], len(header)) for i in body], dtype=object)
    numbers = np.array(body) + 1
    return Table(file.name, header, [""] * len(header), cells, numbers, 0 * numbers, None)


def _table(name: str, rows: list[Row], separator: str | None, words: set[str]) -> Table:
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise UserError(f"{name} has more than {MAX_COLUMNS:,} columns. Are its line ends lost?")
    used = [i for i, row in enumerate(rows) if row and (row[0].strip() or _filled(row))]
    top = used[:_HEADER_WITHIN_ROWS]
    plain = [rows[i] for i in top if not _SURE_COMMENT.match(rows[i][0])]
    if not plain:
        raise UserError(f"{name} is empty.")
    usual = plain[len(plain) // 2 :][-9:]
    header_at, body_at = _find_header([rows[i] for i in top], usual, words)
    header = None if header_at is None else _names(rows[top[header_at]])
    width = len(header) if header else median_high(map(len, usual))
    body = [
        i
        for i in used[body_at:]
        if rows[i][0][:1] not in ("#", "/", "`", " ") or not _is_comment(rows[i], width)
    ]
    units = rows[body.pop(0)] if header and body and _is_units(rows[body[0]], usual) else []
    tabular = width > 2 or _numeric(usual[0]) == 2
    while body and tabular and _filled(rows[body[-1]]) == 1 and not _numeric(rows[body[-1]]):
        body.pop()  # a closing remark
    if not body:
        raise UserError(f"{name} has a header but no rows below it.")
    check_cell_count(name, len(body) * width)
    table = Table(
        name=name,
        header=header or [""] * width,
        units=[*units, *[""] * width][:width],
        cells=np.array([_to_width(name, i, rows[i], width) for i in body], dtype=object),
        row_numbers=np.array(body) + 1,
        empty_rows_before=_empty_rows_before(rows, body, width),
        separator=separator,
    )
    return table.without_unnamed_empty_columns()


def _find_header(rows: list[Row], usual: list[Row], words: set[str]) -> tuple[int | None, int]:
    """The place of the header, if there is one, and of the first row below it."""
    filled, numeric = median_high(map(_filled, usual)), median_high(map(_numeric, usual))
    width = median_high(map(len, usual))

    def could_be_header(row: Row) -> bool:
        if _SURE_COMMENT.match(row[0]):  # NumPy writes its header as a comment
            return len(row) == width == _filled(row) > 1 and not any(":" in cell for cell in row)
        return _filled(row) >= max(min(2, filled), 0.4 * filled)

    def is_named(row: Row) -> bool:
        cells = row if len(row) < 100 else row[:50] + row[-50:]
        wide = _filled(row) >= max(2, 0.75 * filled) and not _SURE_COMMENT.match(row[0])
        return wide and any(fold(cell) in words for cell in cells)

    def is_detail(row: Row) -> bool:
        """Such as `Laser, 220` above two columns of numbers."""
        return numeric == width == 2 and row[0][:1].isalpha() and _numeric(row) == 1

    def is_data(row: Row) -> bool:
        return _numeric(row) >= max(1, numeric / 2) and not (
            _is_comment(row, width) or is_detail(row)
        )

    first_data = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    above = [i for i in range(first_data) if could_be_header(rows[i]) and not is_detail(rows[i])]
    if 2 * numeric < min(filled, 500):  # mostly text, so only its names mark the header
        named = [i for i, row in enumerate(rows) if is_named(row)]
        if found := named or above:
            return found[0], found[0] + 1
    above = [i for i in above if not _all_units(rows[i])] or above
    best = max(above, key=lambda i: (len(set(rows[i]) - {""}), i), default=None)
    # A header of m/z values looks like data, but has names too, and only titles above it.
    titles_only = best is None or _filled(rows[best]) < 0.75 * filled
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


def _names(row: Row) -> list[str]:
    return [tidy(_SURE_COMMENT.sub("", row[0], count=1)), *map(tidy, row[1:])]


def _is_comment(row: Row, width: int) -> bool:
    """`#12` or `#N/A` at the start of a full row is data."""
    if _SURE_COMMENT.match(row[0]):
        return True
    return _COMMENT.match(row[0]) is not None and _filled(row) < max(2, width / 2)


def _all_units(row: Row) -> bool:
    return all(_UNIT.fullmatch(fold(cell)) for cell in row)


def _is_units(row: Row, usual: list[Row]) -> bool:
    return _all_units(row) or (not _numeric(row) and _numeric(usual[-1]) == _filled(usual[-1]))


def _to_width(name: str, index: int, row: Row, width: int) -> list[str] | list[str | None]:
    if len(row) == width:
        return row
    if _filled(row[width:]):
        raise UserError(
            f"{name}, row {index + 1}: {len(row)} cells, where the table has {width} columns. "
            "Does a value contain the separator, such as a decimal comma? Save it with semicolons."
        )
    return [*row[:width], *[None] * (width - len(row))]


def _empty_rows_before(rows: list[Row], body: list[int], width: int) -> np.ndarray:
    """Rows of bare separators before each body row. Blank lines do not count."""
    counts = np.zeros(len(body), int)
    for place in np.flatnonzero(np.diff(body) > 1) + 1:
        between = rows[body[place - 1] + 1 : body[place]]
        counts[place] = sum(len(row) >= max(width, 2) and not _filled(row) for row in between)
    return counts
