"""Reads a sheet's formatting: leading zeros, and merged cells.

calamine reads the values of every kind of workbook quickly, but no number formats. So a kind's own
library is asked for those. Of an .xlsb file only the merged cells are known.
"""

__lazy_modules__ = ["lxml", "openpyxl", "python_calamine", "xlrd"]

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import openpyxl
import xlrd
from lxml import etree
from python_calamine import CalamineSheet

from device.messages import Message

Place = tuple[int, int]
"""Row and column, from 0."""
Range = tuple[Place, Place]
Formatted = tuple[Place, object, str]
"""A number cell's place, value and number format."""

_NOT_SHOWN = re.compile(r"\[[^\]]*\]|[_*].")
_LITERAL = r'"[^"]*"|\\.|[-/: ]'
_PADDING = re.compile(rf"#*(?:{_LITERAL}|0)*0")
_SHOWN_PADDED = re.compile(r"[^\d.,]*\d[\d/:-]*\d")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


class Formats(NamedTuple):
    padded: dict[Place, str]
    """Whole numbers in a format such as 000 or "P"000, as they are shown."""
    merged: list[Range]


def is_ods(content: bytes) -> bool:
    source = io.BytesIO(content)
    return zipfile.is_zipfile(source) and "content.xml" in zipfile.ZipFile(source).namelist()


def formats_of(content: bytes, sheet: CalamineSheet) -> Formats:
    """Raises ValueError if the workbook is damaged."""
    try:
        if not zipfile.is_zipfile(io.BytesIO(content)):
            padded = _padded(_xls_cells(content, sheet.name))
        elif is_ods(content):
            return _ods_formats(zipfile.ZipFile(io.BytesIO(content)).read("content.xml"), sheet)
        else:
            padded = _padded(_xlsx_cells(content, sheet.name))
    except Exception as error:  # on damage these parsers raise anything, down to AssertionError
        raise ValueError(Message("files.cause.cell_formats")) from error
    return Formats(padded, sheet.merged_cell_ranges)


@lru_cache
def _padding(number_format: str) -> list[str]:
    """The digits (as 0) and the literals of a format that pads whole numbers; otherwise nothing."""
    shown = _NOT_SHOWN.sub("", number_format.partition(";")[0]).strip()
    parts = re.findall(f"{_LITERAL}|0", shown) if _PADDING.fullmatch(shown) else []
    return parts if parts.count("0") > 1 else []


def _padded(cells: Iterable[Formatted]) -> dict[Place, str]:
    texts = {}
    for place, value, number_format in cells:
        parts = _padding(number_format)
        if parts and (whole := str(value).removesuffix(".0")).isdecimal():
            count = parts.count("0")
            digits = whole.zfill(count)
            # Digits that the format has no place for go with its first.
            each = iter([digits[: 1 - count], *digits[1 - count :]])
            texts[place] = "".join(next(each) if p == "0" else p.strip('"\\') for p in parts)
    return texts


def _xlsx_cells(content: bytes, title: str) -> Iterator[Formatted]:
    """openpyxl is slow, so only a workbook that defines a padding format is read again."""
    parts = zipfile.ZipFile(io.BytesIO(content))
    if "xl/styles.xml" not in parts.namelist():
        return
    styles = etree.fromstring(parts.read("xl/styles.xml"))
    if not any(_padding(each.get("formatCode", "")) for each in styles.iter("{*}numFmt")):
        return
    with warnings.catch_warnings(action="ignore"):  # of features that it would lose in saving
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[title]
        sheet.reset_dimensions()  # some programs state them wrongly
        for row in sheet.iter_rows():
            for cell in row:
                if cell.value is not None and cell.data_type == "n":
                    yield (cell.row - 1, cell.column - 1), cell.value, cell.number_format


def _xls_cells(content: bytes, title: str) -> Iterator[Formatted]:
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    )
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    if any(map(_padding, formats)):
        for row, cells in enumerate(book.sheet_by_name(title).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    yield (row, column), cell.value, formats[cell.xf_index]


def _ods_formats(xml: bytes, sheet: CalamineSheet) -> Formats:
    """An OpenDocument cell holds its text as shown, and the rows and columns that it spans."""
    formats, row, (last_row, last_column) = Formats({}, []), 0, sheet.end or (0, 0)
    for _, cells in etree.iterparse(io.BytesIO(xml), tag=f"{_TABLE}table-row"):
        if next(cells.iterancestors(f"{_TABLE}table"), cells).get(f"{_TABLE}name") == sheet.name:
            below, column = row + int(cells.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in cells:
                beyond = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
                width = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
                if height * width > 1:
                    formats.merged.append(((row, column), (row + height - 1, column + width - 1)))
                value, text = cell.get(f"{_OFFICE}value", ""), cell.findtext(f"{_TEXT}p") or ""
                if cell.get(f"{_OFFICE}value-type") == "float" and _is_padded(text, value):
                    for down in range(row, min(below, last_row + 1)):
                        for across in range(column, min(beyond, last_column + 1)):
                            formats.padded[down, across] = text
                column = beyond
            row = below
        cells.clear()
    return formats


def _is_padded(text: str, value: str) -> bool:
    shaped = text != value and value.isdigit() and _SHOWN_PADDED.fullmatch(text)
    return bool(shaped) and int(re.sub(r"\D", "", text)) == int(value)
