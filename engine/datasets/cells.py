"""A text file or workbook, as rows of text cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from device.errors import UserError
from engine.datasets.files import File, check_size
from engine.words import listed

MAX_CELLS = 50_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TEXT_FILES = {".csv", ".tsv", ".txt", ".dat", ".tab", ".asc", ".log", ""}
# Files of numbers hold too few words to tell more code pages apart.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "gb2312"]
_NUMBER = re.compile(r"\s*[-+−]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?\s*")
_PROBE_LINES = 200
_WHITESPACE = " "


@dataclass(frozen=True)
class Cells:
    rows: list[list[str]]
    """One for each line, blank ones too, so that a message can name the row."""
    separator: str | None
    """None in a workbook."""


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def check_cell_count(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise UserError(f"{name} has more than {MAX_CELLS:,} cells. Split it.")


def read_cells(file: File) -> Cells:
    content = file.read()
    if file.suffix in WORKBOOKS:
        return Cells(_workbook_rows(file.name, content), None)
    decoded = from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.6).best()
    if decoded is None:
        raise UserError(f"{file.name} is not text in a known encoding. Save it as CSV (UTF-8).")
    text = str(decoded).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    try:
        separator = _separator(text)
        check_cell_count(file.name, text.count(separator) + text.count("\n"))
        return Cells(_split(text.split("\n"), separator), separator)
    except csv.Error as error:
        raise UserError(f"{file.name} is not a table: {error}. Is a quote left open?") from error


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == _WHITESPACE:
        return [line.split() for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(text: str) -> str:
    """Judged on the later lines of the start, past any title. Commas may be decimal marks."""
    start = islice(re.finditer(r"[^\n]+", text), _PROBE_LINES)
    lines = [m[0][:4096] for m in start if m[0].strip() and not m[0].startswith("# ")]
    lines = lines[len(lines) // 2 :][-20:]

    def filled(separator: str) -> list[list[str]]:
        return [[cell for cell in row if cell.strip()] for row in _split(lines, separator)]

    def divides(separator: str) -> bool:
        verdicts = Counter(len(row) > 1 for row in filled(separator) if row)
        return verdicts[True] >= max(verdicts[False], 1)

    def all_numbers(separator: str) -> bool:
        return all(looks_numeric(cell) for row in filled(separator) for cell in row[:-1])

    separator = next(filter(divides, ["\t", ";", "|", ",", _WHITESPACE]), ",")
    if separator == "," and not all_numbers(",") and divides(_WHITESPACE):
        return _WHITESPACE if all_numbers(_WHITESPACE) else ","
    return separator


def _workbook_rows(name: str, content: bytes) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_size(name, sum(part.file_size for part in parts))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            workbook.get_sheet_by_name(title, load_merged_cells=False)
            for title in workbook.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{name} is not a readable workbook: {error}. Save it again.") from error
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        titles = listed(sheet.name for sheet in tables)
        raise UserError(f"{name} has tables on {titles}. Save the one that you mean by itself.")
    if not tables:
        return []
    check_cell_count(name, tables[0].total_height * tables[0].total_width)
    rows = tables[0].to_python(skip_empty_area=False)
    return [
        [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row] for row in rows
    ]
