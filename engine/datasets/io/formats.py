"""The table of file formats. To add one, write its reader in this folder and give it a row."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from engine.datasets.io.bosch import read_raw_data
from engine.datasets.io.cells import TEXT_FILES
from engine.datasets.io.files import File
from engine.datasets.io.layout import Layout
from engine.datasets.io.mz_xml import read_scans
from engine.datasets.io.orientation import with_samples_in_rows
from engine.datasets.io.rows import read_text_table, read_workbook
from engine.datasets.io.scan import Scan
from engine.datasets.io.table import Hints, Table
from engine.datasets.io.workbook import WORKBOOKS


class TableFormat(NamedTuple):
    """Rows and columns, which may be a recording, a spectrum or a table of samples."""

    suffixes: Collection[str]
    read: Callable[[File, Hints], Table]


class ScanFormat(NamedTuple):
    """A mass spectrometer's scans of one sample."""

    suffixes: Collection[str]
    read: Callable[[File], Iterable[Scan]]


FORMATS = (
    TableFormat(TEXT_FILES, read_text_table),
    TableFormat(WORKBOOKS, read_workbook),
    TableFormat([".bmerawdata"], read_raw_data),
    ScanFormat([".mzML", ".mzXML"], read_scans),
)
SUFFIXES = sorted(suffix for row in FORMATS for suffix in row.suffixes if suffix)
_BY_SUFFIX = {suffix.lower(): row for row in FORMATS for suffix in row.suffixes}


def format_of(file: File) -> TableFormat | ScanFormat | None:
    return _BY_SUFFIX.get(file.suffix)


def holds_scans(file: File) -> bool:
    """Whether it is a spectrometer's own file, or a Bruker folder, which has no suffix."""
    return isinstance(format_of(file), ScanFormat) or file.calibration is not None


def read_table(
    file: File,
    header_words: Collection[str] = (),
    all_numbers: bool = False,
    layout: Layout | None = None,
) -> Table:
    """A file's table, with samples in rows. A file of an unknown format is tried as text."""
    row = format_of(file)
    read = row.read if isinstance(row, TableFormat) else read_text_table
    return with_samples_in_rows(read(file, Hints(header_words, all_numbers)), layout, header_words)
