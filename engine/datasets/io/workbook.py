"""A workbook's table, as rows of text cells that read as they do on the sheet."""

__lazy_modules__ = ["python_calamine"]

import io
import zipfile
from collections.abc import Iterable

import numpy as np
import python_calamine as calamine

from device.errors import UserError
from device.messages import Message, listed
from engine.datasets.io.archives import UNPACKING_ERRORS
from engine.datasets.io.cell_formats import Range, formats_of, is_ods
from engine.datasets.io.cells import check_cell_count
from engine.datasets.io.files import File
from engine.datasets.io.limits import check_size

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def workbook_rows(file: File) -> list[list[str]]:
    name, content = file.name, file.read()
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_size(name, sum(part.file_size for part in parts))
        sheet = _the_sheet(name, content)
        if not sheet or not sheet.end:
            return []
        check_cell_count(name, (sheet.end[0] + 1) * (sheet.end[1] + 1))
        formats, cells = formats_of(content, sheet), sheet.to_python(skip_empty_area=False)
    except calamine.PasswordError as error:
        raise UserError(Message("files.workbook_locked", file=name)) from error
    except BaseException as error:
        expected = isinstance(error, (calamine.CalamineError, ValueError, *UNPACKING_ERRORS))
        if not expected and type(error).__name__ != "PanicException":  # which cannot be imported
            raise
        cause = error if expected else Message("files.cause.damaged")
        raise UserError(Message("files.workbook_unreadable", file=name, cause=cause)) from error
    rows = [
        [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row] for row in cells
    ]
    for (row, column), text in formats.padded.items():
        rows[row][column] = text
    if formats.merged:
        _fill_merged(name, rows, formats.merged)
    return rows


def _the_sheet(name: str, content: bytes) -> calamine.CalamineSheet | None:
    """The one visible sheet with a table on it; failing that, with a single row or column."""
    workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    knows_merges = not is_ods(content)
    listing = [s for s in workbook.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in listing if s.visible == calamine.SheetVisibleEnum.Visible]
    hidden = [s.name for s in listing if s.name not in shown]
    sheets = [workbook.get_sheet_by_name(title, load_merged_cells=knows_merges) for title in shown]
    used = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in used if sheet.height > 1 and sheet.width > 1] or used
    if len(tables) > 1:
        titles = listed(sheet.name for sheet in tables)
        raise UserError(Message("files.several_sheets", file=name, sheets=titles))
    if hidden and not tables:
        raise UserError(Message("files.only_hidden_sheets", file=name, sheets=listed(hidden)))
    return tables[0] if tables else None


def _fill_merged(name: str, rows: list[list[str]], merged: Iterable[Range]) -> None:
    """A merged cell counts in each of its rows and columns that holds anything else.

    So a title stays one cell, and a record that is two rows tall stays one record.
    """
    filled = np.array([list(map(bool, row)) for row in rows])
    in_row, in_column, area = filled.sum(1), filled.sum(0), 0
    for (top, left), (bottom, right) in merged:
        inside = filled[top : bottom + 1, left : right + 1]
        check_cell_count(name, area := area + inside.size)
        if not inside.size:
            continue
        text = rows[top][left]
        own_rows = np.flatnonzero(in_row[top : bottom + 1] > inside.sum(1)) + top
        own_columns = np.flatnonzero(in_column[left : right + 1] > inside.sum(0)) + left
        for row in own_rows.tolist():
            for column in {left, *own_columns.tolist()}:
                rows[row][column] = text
