"""Opens a patient list, or the sheet beside recordings, in the way that the user has chosen."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.archives import is_archive
from engine.datasets.io.cells import UNICODE, WrongEncoding, decode
from engine.datasets.io.files import File, open_files
from engine.datasets.io.rows import read_list
from engine.datasets.io.table import Table
from engine.datasets.io.totals import is_total
from engine.datasets.io.workbook import WORKBOOKS
from engine.datasets.listing import file_names, is_sheet
from engine.records.definition import Scope, StudyDefinition
from engine.records.imports.columns import FIELDS, FILE, Column, Fields, map_columns
from engine.records.imports.headings import CODE_HEADINGS
from engine.records.patient import PARTICULARS

MAX_ROWS, MAX_COLUMNS = 200_000, 1000
ENCODINGS = (
    "gb18030", "cp1252", "cp950", "big5hkscs", "cp932", "euc_jp", "cp949", "cp1250", "cp1251",
    "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "iso8859_15", "iso8859_2",
    "iso8859_5", "iso8859_7", "koi8_u", "mac_roman", "cp850", "cp437", "cp852", "cp866",
)  # fmt: skip
_CELL = re.compile(r'[^,;\t|"\r\n]+')
_REMARK = re.compile(r"\W+|.*(: |：).*|\S+( \S+){3,}")
_SAMPLE_LINES, _SAMPLE_CELLS = 200, 5


@dataclass(frozen=True)
class Choices:
    """The user's choices of encoding and columns for a list."""

    encoding: str | None = None
    """None for Unicode. No other is ever guessed."""
    columns: Mapping[int, str] = field(default_factory=dict)
    """By place."""
    remembered: Mapping[str, str] = field(default_factory=dict)
    """For earlier lists, from `columns.to_remember`."""


@dataclass(frozen=True)
class Decoding:
    encoding: str | None
    title: str
    sample: str


@dataclass(frozen=True)
class ListFile:
    file: File
    beside: list[File] | None
    """For the sheet of a folder or archive, the other files there."""

    def fields(self, definition: StudyDefinition) -> Fields:
        """Only a sheet of recordings has those of a test."""
        if self.beside is None:
            return {
                **PARTICULARS,
                **{f.id: f for f in definition.fields_of(Scope.PATIENT, retired=True)},
            }
        return {**FIELDS, **{field.id: field for field in definition.fields}}

    def read(self, choices: Choices, fields: Fields) -> tuple[Table, list[Column]]:
        try:
            table = read_list(self.file, [*CODE_HEADINGS, *_codes(choices)], choices.encoding)
        except WrongEncoding as error:
            if not self.decodings():
                raise
            raise WrongEncoding(Message("imports.choose_encoding", name=self.file.name)) from error
        if len(table) > MAX_ROWS or len(table.header) > MAX_COLUMNS:
            raise UserError(
                Message("imports.too_large", name=table.name, rows=MAX_ROWS, columns=MAX_COLUMNS)
            )
        files = {} if self.beside is None else {file_names(table)[0]: FILE}
        chosen = {**choices.columns, **files}
        return table, map_columns(table, fields, choices.remembered, chosen)

    def decodings(self) -> list[Decoding]:
        """Each different text that the file may be, Unicode first. Empty if there is no doubt."""
        if self.file.suffix in WORKBOOKS or (content := self.file.read()).isascii():
            return []
        if b"\0" in content or content.startswith(b"\xef\xbb\xbf"):  # it says that it is Unicode
            return []
        found: dict[int, Decoding] = {}
        for encoding in (None, *ENCODINGS):
            with suppress(WrongEncoding):
                text = decode(self.file, [encoding] if encoding else UNICODE)
                title = Message(f"imports.encoding.{encoding or 'unicode'}")
                found.setdefault(hash(text), Decoding(encoding, title, _sample(text)))
        return list(found.values())


def split_off_remarks(table: Table) -> tuple[Table, list[str]]:
    """Without totals, footers and repeats of the headings; and which rows those were."""
    header, remarks = list(filter(None, table.header)), {}
    for row, cells in enumerate(table.cells.tolist()):
        filled = [cell.strip() for cell in cells if cell and not cell.isspace()]
        alone = len(filled) == 1 < len(header) and _REMARK.fullmatch(filled[0])
        if alone or filled == header or is_total(filled[0]):
            remarks[row] = Message(
                "imports.row_with_text", row=table.row_numbers[row], text=filled[0][:30]
            )
    return table.select(np.delete(np.arange(len(table)), list(remarks))), list(remarks.values())


def _codes(choices: Choices) -> list[str]:
    return [heading for heading, name in choices.remembered.items() if name == "study_code"]


def _sample(text: str) -> str:
    """Cells that each show a further letter beyond ASCII, those below the first line first."""
    lines = [line for line in text.split("\n") if not line.isascii()][:_SAMPLE_LINES]
    seen, cells = set[str](), []
    for cell in _CELL.findall("\n".join(lines[1:] + lines[:1])):
        if letters := {letter for letter in cell if not letter.isascii()} - seen:
            seen |= letters
            cells.append(cell.strip()[:30])
    return " · ".join(cells[:_SAMPLE_CELLS])


@contextmanager
def open_list(path: Path) -> Iterator[ListFile]:
    if not (path.is_dir() or is_archive(path)):
        yield ListFile(File.at(path), None)
        return
    with open_files(path) as files:
        sheets = [file for file in files if is_sheet(file.name)]
        if len(sheets) != 1:
            raise UserError(Message("imports.sheet_needed", name=path.name))
        yield ListFile(sheets[0], [file for file in files if file != sheets[0]])
