"""A text file, as rows of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import chardet
import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.files import File

MAX_CELLS = 50_000_000
TEXT_FILES = {".csv", ".tsv", ".txt", ".dat", ".tab", ".asc", ".log", ".lvm", ""}
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii")
"""With ASCII among them, chardet settles most files in its first and quickest step."""
# Files of numbers hold too few words to tell more code pages apart.
_ENCODINGS = (*UNICODE, "cp1252", "gb18030")
_NUMBER = re.compile(
    r"\s*[-+−]?(\d+([.,]\d+|[\xa0\u202f\x27’]\d{3})*\.?|[.,]\d+)([eE][-+]?\d+)?\s*"
)
_PROBE_LINES = 200
_WHITESPACE = " "


@dataclass(frozen=True)
class Text:
    name: str
    lines: list[str]
    separator: str

    def rows(self, count: int | None = None) -> list[list[str]]:
        """One for each line, blank ones too, so that a message can name the row."""
        return _split(self.name, self.lines[:count], self.separator)

    def numbers(self, start: int) -> np.ndarray:
        """The lines from `start` on. Raises ValueError unless all are full rows of numbers."""
        lines = self.lines[start:]
        separator = None if self.separator == _WHITESPACE else self.separator
        numbers = np.loadtxt(lines, delimiter=separator, comments=None, ndmin=2)
        if len(numbers) < len(lines):
            raise ValueError("blank lines")
        return numbers


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def check_cell_count(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise UserError(Message("files.too_many_cells", file=name, most=MAX_CELLS))


class WrongEncoding(UserError):
    """The file is not text in any of the encodings that were asked for."""


def decode(file: File, encodings: Sequence[str] = _ENCODINGS) -> str:
    """The file's text, in the one encoding given or the likeliest of several."""
    content, encoding = file.read(), None
    if len(encodings) > 1:
        encoding = chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=encodings, no_match_encoding=None
        )["encoding"]
    try:
        return content.decode(encoding or encodings[0])
    except UnicodeDecodeError as error:
        raise WrongEncoding(Message("files.unknown_encoding", file=file.name)) from error


def read_text(file: File, encodings: Sequence[str] = _ENCODINGS) -> Text:
    text = decode(file, encodings)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    separator = _separator(file.name, text)
    if len(text) > MAX_CELLS:
        check_cell_count(file.name, text.count(separator) + text.count("\n"))
    return Text(file.name, text.rstrip("\n").split("\n"), separator)


def text_of(name: str, lines: list[str]) -> Text:
    return Text(name, lines, _separator(name, "\n".join(lines[len(lines) // 2 :][:_PROBE_LINES])))


def _split(name: str, lines: list[str], separator: str) -> list[list[str]]:
    if separator == _WHITESPACE:
        return [line.split() for line in lines]
    try:
        return list(
            csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        )
    except csv.Error as error:
        raise UserError(Message("files.not_a_table", file=name, cause=error)) from error


def _separator(name: str, text: str) -> str:
    """The separator, judged on the later lines of the start. Commas may be decimal marks."""
    start = islice(re.finditer(r"[^\n]+", text), _PROBE_LINES)
    top = [m[0][:4096] for m in start if m[0].strip() and not m[0].startswith("# ")]
    lines = top[len(top) // 2 :][-20:]

    def filled(separator: str, lines: list[str] = lines) -> list[list[str]]:
        return [[cell for cell in row if cell.strip()] for row in _split(name, lines, separator)]

    def divides(separator: str, lines: list[str] = lines) -> bool:
        verdicts = Counter(len(row) > 1 for row in filled(separator, lines) if row)
        return verdicts[True] >= max(verdicts[False], 1)

    def all_numbers(separator: str) -> bool:
        """But for a remark at the end, which has no comma: `1 V,2` is two cells."""
        rows = (row if "," in row[-1] else row[:-1] for row in filled(separator) if row)
        return all(looks_numeric(cell) for row in rows for cell in row)

    def merits(separator: str) -> np.ndarray:
        """The lines of the usual width, the header among them, and the text that is numbers."""
        rows = _split(name, lines, separator)
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        alike = sum(len(row) == usual for row in _split(name, top, separator))
        return np.array([alike, sum(len(c) for row in rows for c in row if looks_numeric(c))])

    def marks_dividing(lines: list[str]) -> list[str]:
        return [m for m in "\t;|," if any(m in line for line in lines) and divides(m, lines)]

    marks = marks_dividing(lines)
    if not marks and not (divides(_WHITESPACE) and all_numbers(_WHITESPACE)):
        marks = marks_dividing(top)  # the later lines may be a short table's footer
    separator, *rivals = marks or [_WHITESPACE if divides(_WHITESPACE) else ","]
    for rival in rivals:  # the likelier mark may stand inside the cells
        if (gain := merits(rival) - merits(separator)).min() >= 0 and gain.any():
            separator = rival
    if separator == "," and divides(_WHITESPACE) and not all_numbers(","):
        return _WHITESPACE if all_numbers(_WHITESPACE) else ","
    return separator
