"""Writes Excel workbooks, whole or not at all. Text stays text, and dates and numbers are real."""

__lazy_modules__ = ["xlsxwriter"]

import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import xlsxwriter

from engine.base.progress import Progress
from engine.base.saving import replacing

MOST_ROWS = 1_048_575
"""Below a sheet's headings."""


@dataclass(frozen=True)
class Sheet:
    name: str
    widths: dict[str, int]
    """In characters, by heading."""
    rows: Iterable[Sequence[object]]


def write_workbook(path: Path, sheets: Iterable[Sheet], progress: Progress) -> None:
    """Advances by one for each row. Moments are written in this PC's time zone."""
    # Rows wait on the disk, so beside the workbook and not in the system's temporary folder.
    with (
        replacing(path) as partial,
        tempfile.TemporaryDirectory(".partial", ".", path.parent) as scratch,
        partial.open("wb") as file,
    ):
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options)
        try:
            for sheet in sheets:
                _write_sheet(book, sheet, progress)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            for page in book.worksheets():
                page.row_data_fh.close()


def _write_sheet(book: Any, sheet: Sheet, progress: Progress) -> None:
    """Rows that Excel has no room for go on in further sheets."""
    bold = book.add_format({"bold": True, "bottom": 1})
    day, moment = (
        book.add_format({"num_format": f"yyyy-mm-dd{time}", "align": "left"})
        for time in ("", " hh:mm:ss")
    )

    def begin(name: str) -> Any:
        page = book.add_worksheet(name)
        page.freeze_panes(1, 0)
        for column, (heading, width) in enumerate(sheet.widths.items()):
            page.set_column(column, column, max(width, len(heading) + 2))
            page.write_string(0, column, heading, bold)
        return page

    page = begin(sheet.name)
    for number, values in enumerate(sheet.rows):
        full, row = divmod(number, MOST_ROWS)
        if full and not row:
            page = begin(f"{sheet.name} {full + 1}")
        for column, value in enumerate(values):
            match value:
                case None | "":
                    pass
                case str():
                    page.write_string(row + 1, column, str(value))
                case datetime():
                    local = value.astimezone().replace(tzinfo=None, microsecond=0)
                    page.write_datetime(row + 1, column, local, moment)
                case date():
                    page.write_datetime(row + 1, column, value, day)
                case int() | float() if math.isfinite(value):
                    page.write_number(row + 1, column, float(value))
        progress.advance()
