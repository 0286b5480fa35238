"""A text file or workbook as a table, without its titles, comments and empty rows."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from statistics import median_high

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.base.text import fold
from engine.datasets.io.cells import UNICODE, Text, check_cell_count, read_text
from engine.datasets.io.files import File
from engine.datasets.io.header import (
    SURE_COMMENT,
    Row,
    column_names,
    count_filled,
    count_numeric,
    find_header,
    is_comment,
    is_units_row,
)
from engine.datasets.io.labview import is_labview, read_labview
from engine.datasets.io.table import Hints, Table
from engine.datasets.io.terminal_log import Log, evident_log, unmarked_log
from engine.datasets.io.workbook import WORKBOOKS, workbook_rows

MAX_COLUMNS = 500_000
_HEADER_WORDS = {"file", "filename", "label", "sample", "subject", "time", "phase", "m/z"}
_USUAL_HEADER_WITHIN_ROWS, _HEADER_WITHIN_ROWS = 40, 200


def read_workbook(file: File, hints: Hints) -> Table:
    return _table(file.name, workbook_rows(file), None, _header_words(hints))


def _header_words(hints: Hints) -> set[str]:
    return _HEADER_WORDS | set(map(fold, hints.header_words))


def read_text_table(file: File, hints: Hints) -> Table:
    """Reads delimited text, a LabVIEW file or a terminal's log, by what the content shows."""
    text, words = read_text(file), _header_words(hints)
    if is_labview(text):
        return read_labview(text)
    if log := evident_log(text):
        return _log_table(file.name, log, words)
    if hints.all_numbers and len(text.lines) > _HEADER_WITHIN_ROWS:
        for top_rows in (_USUAL_HEADER_WITHIN_ROWS, _HEADER_WITHIN_ROWS):
            with suppress(ValueError, UserError):  # the full reading copes, or names the cell
                return _table_of_numbers(text, text.rows(top_rows), words)
    rows = text.rows()
    if log := unmarked_log(text, rows):
        return _log_table(file.name, log, words)
    return _table(file.name, rows, text.separator, words)


def _table_of_numbers(text: Text, rows: list[Row], words: set[str]) -> Table:
    """Raises ValueError unless plain numbers follow the header that is among these first rows."""
    top = _table(text.name, rows, text.separator, words)
    if 2 * len(top) < len(rows) < _HEADER_WITHIN_ROWS or unmarked_log(text, rows):
        raise ValueError("a long preamble, or a log")
    numbers = text.numbers(top.row_numbers[0] - 1)
    if numbers.shape[1] != len(top.header):
        raise ValueError("another width")
    places = np.arange(len(numbers))
    return replace(
        top, cells=numbers, row_numbers=places + top.row_numbers[0], empty_rows_before=0 * places
    )


def _log_table(name: str, log: Log, words: set[str]) -> Table:
    if log.header:
        places = np.flatnonzero(list(map(bool, log.rows)))
        cells = np.array([log.rows[place] for place in places], object)
        table = Table.of(name, log.header, cells, row_numbers=places + 1)
    else:
        table = _table(name, log.rows, log.separator, words)
    return replace(table, separator=log.separator, stamps=log.stamps, notes=log.notes)


def read_list(file: File, key_words: Collection[str], encoding: str | None = None) -> Table:
    """A table of text, in Unicode unless its encoding is given: names are too short to guess from.

    The first row with one of these words heads it, or else the first wide row. All below count.
    """
    encodings = [encoding] if encoding else UNICODE
    text = None if file.suffix in WORKBOOKS else read_text(file, encodings)
    keys = set(map(fold, key_words))
    # Names and remarks hold spaces and commas, so the headings tell the separator best.
    for split in [replace(text, separator=mark) for mark in "\t;,|"] if text else ():
        if any(keys & set(map(fold, row)) for row in split.rows(_HEADER_WITHIN_ROWS)):
            text = split
            break
    rows = text.rows() if text else workbook_rows(file)
    used = [place for place, row in enumerate(rows) if count_filled(row)]
    if not (top := [rows[place] for place in used[:_HEADER_WITHIN_ROWS]]):
        raise UserError(Message("files.empty", file=file.name))
    widest = max(map(count_filled, top))
    headed = [n for n, row in enumerate(top) if keys & set(map(fold, row))]
    start = (headed or [n for n, row in enumerate(top) if 2 * count_filled(row) > widest])[0]
    header, body = column_names(rows[used[start]]), used[start + 1 :]
    if not body:
        raise UserError(Message("files.only_header", file=file.name))
    check_cell_count(file.name, len(body) * len(header))
    for place in body if text else ():
        continued = (line for cell in rows[place] for line in cell.split("\n")[1:])
        if text and any(line.count(text.separator) >= len(header) - 1 > 0 for line in continued):
            raise UserError(Message("files.open_quote", file=file.name, row=place + 1))
    cells = np.array([_to_width(file.name, i, rows[i], len(header)) for i in body], dtype=object)
    return Table.of(file.name, header, cells, row_numbers=np.array(body) + 1)


def _table(name: str, rows: list[Row], separator: str | None, words: set[str]) -> Table:
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise UserError(Message("files.too_many_columns", file=name, most=MAX_COLUMNS))
    used = [i for i, row in enumerate(rows) if row and (row[0].strip() or count_filled(row))]
    top = used[:_HEADER_WITHIN_ROWS]
    plain = [rows[i] for i in top if not SURE_COMMENT.match(rows[i][0])]
    if not plain:
        raise UserError(Message("files.empty", file=name))
    usual = plain[len(plain) // 2 :][-9:]
    header, body_at = find_header([rows[i] for i in top], usual, words)
    width = len(header) if header else median_high(map(len, usual))
    body = [
        i
        for i in used[body_at:]
        if rows[i][0][:1] not in ("#", "/", "`", " ") or not is_comment(rows[i], width)
    ]
    units = rows[body.pop(0)] if header and body and is_units_row(rows[body[0]], usual) else []
    tabular = width > 2 or count_numeric(usual[0]) == 2
    while (
        body and tabular and count_filled(rows[body[-1]]) == 1 and not count_numeric(rows[body[-1]])
    ):
        body.pop()  # a closing remark
    if not body:
        raise UserError(Message("files.only_header", file=name))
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


def _to_width(name: str, index: int, row: Row, width: int) -> list[str] | list[str | None]:
    if len(row) == width:
        return row
    if count_filled(row[width:]):
        raise UserError(
            Message("files.row_too_wide", file=name, row=index + 1, count=len(row), columns=width)
        )
    return [*row[:width], *[None] * (width - len(row))]


def _empty_rows_before(rows: list[Row], body: list[int], width: int) -> np.ndarray:
    """Rows of bare separators before each body row. Blank lines do not count."""
    counts = np.zeros(len(body), int)
    for place in np.flatnonzero(np.diff(body) > 1) + 1:
        between = rows[body[place - 1] + 1 : body[place]]
        counts[place] = sum(len(row) >= max(width, 2) and not count_filled(row) for row in between)
    return counts
