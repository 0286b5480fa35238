"""Matches files to samples, by a sample sheet or by one subfolder per class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import unify
from engine.datasets.dataset import ImportOptions, Sample
from engine.datasets.io.cells import TEXT_FILES
from engine.datasets.io.files import File
from engine.datasets.io.formats import format_of, holds_scans, read_table
from engine.datasets.io.table import Table
from engine.datasets.io.workbook import WORKBOOKS
from engine.datasets.replicates import name_prefix, prefixes_name_subjects
from engine.datasets.sheet import NO_SUBJECTS, Sheet, label_and_subject, read_sheet

_PROSE = re.compile(r"(read ?me|licen[cs]e|notes?)\b", re.IGNORECASE)
NO_DATA = Message("datasets.left_out.no_data")


@dataclass(frozen=True)
class Listing:
    sheet: Sheet
    files: list[File]
    """One for each of the sheet's samples."""
    left_out: Sequence[tuple[str, str]]
    by_names: bool = False
    """Only the files' names can tell the classes."""
    absent: dict[str, UserError] = field(default_factory=dict)
    without_file: Sequence[Sample] = ()
    """The samples whose files are `absent`."""


def is_sheet(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return str(path.with_suffix("")) == "samples" and path.suffix in TEXT_FILES | WORKBOOKS


def is_data(file: File) -> bool:
    prose = _PROSE.match(PurePosixPath(file.name).name)
    return holds_scans(file) or (format_of(file) is not None and not prose)


def _path_key(name: str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(name.replace("\\", "/")))).casefold()


def _bruker_by_folder(files: dict[str, File]) -> dict[str, list[File]]:
    """The Bruker spectra below each folder."""
    below = defaultdict(list)
    for name, file in files.items():
        for folder in PurePosixPath(name).parents[:-1] if file.calibration else ():
            below[str(folder)].append(file)
    return below


def _bruker_spectrum(key: str, files: dict[str, File], below: dict[str, list[File]]) -> File | None:
    """A sheet may name it by any path inside its folder, or by a folder that holds it alone."""
    above = (files.get(str(folder)) for folder in PurePosixPath(key).parents)
    found = [file for file in above if file and file.calibration] + below.get(key, [])[:2]
    return found[0] if len(found) == 1 else None


def unlabelled(files: list[File]) -> Listing:
    """Files with neither a sheet nor class folders."""
    used = list(filter(is_data, files)) if len(files) > 1 else files
    if not used:
        raise UserError(
            Message("datasets.no_data_files", names=listed(file.name for file in files))
        )
    samples = [Sample(file.name, "", file.name, {}) for file in used]
    left_out = [(file.name, NO_DATA) for file in files if len(files) > 1 and not is_data(file)]
    return Listing(Sheet(samples, None, None, []), used, left_out, by_names=True)


def file_names(sheet: Table) -> tuple[int, list[str]]:
    """The sheet's column of file names, and the name in each row."""
    column = sheet.find("file", "file name")
    column = sheet.require("file") if column is None else column
    return column, [(cell or "").strip() for cell in sheet.cells[:, column]]


def from_sample_sheet(
    sheet_file: File, files: list[File], options: ImportOptions, tolerant: bool = False
) -> Listing:
    """The files that a sheet names. With `tolerant`, a missing one is `absent`, and no error."""
    table = read_table(sheet_file)
    column, names = file_names(table)
    others = [c for c in range(len(table.header)) if c != column]
    sheet = read_sheet(table, names, others, options)
    exact = {file.name: file for file in files}
    loose = {_path_key(file.name): file for file in files}
    below = _bruker_by_folder(loose)
    matched: dict[File, Sample] = {}
    left_out, absent = list[tuple[str, str]](), {}
    for row, sample in enumerate(sheet.samples):
        key = _path_key(sample.name)
        file = exact.get(sample.name) or loose.get(key) or _bruker_spectrum(key, loose, below)
        place = table.place(row, column)
        if file in matched:
            raise UserError(Message("datasets.sheet.file_twice", place=place, file=sample.name))
        if file:
            matched[file] = sample
        elif sample.label:
            problem = Message("datasets.sheet.file_missing", place=place, file=sample.name)
            absent[sample.name] = UserError(problem)
        else:
            name = Message("datasets.row", row=table.row_numbers[row])
            left_out.append((name, Message("datasets.left_out.no_file_no_label")))
    if not matched:
        none = UserError(Message("datasets.sheet.names_no_file", sheet=table.name))
        raise next(iter(absent.values()), none)
    if absent and not tolerant:
        raise next(iter(absent.values()))
    unlisted = Message("datasets.left_out.not_listed", sheet=table.name)
    left_out += [(f.name, unlisted) for f in files if f not in matched and f != sheet_file]
    lost = [sample for sample in sheet.samples if sample.name in absent]
    sheet = replace(sheet, samples=list(matched.values()))
    return Listing(sheet, list(matched), left_out, absent=absent, without_file=lost)


def from_class_folders(files: list[File], options: ImportOptions) -> Listing:
    used = [file for file in files if "/" in file.name and is_data(file)]
    if not used:
        return unlabelled(files)
    left_out = [
        (file.name, NO_DATA if "/" in file.name else Message("datasets.left_out.no_class_folder"))
        for file in files
        if "/" not in file.name or not is_data(file)
    ]
    paths = [PurePosixPath(file.name) for file in used]
    labels = unify([path.parts[0] for path in paths])
    prefixes = list(map(name_prefix, paths))
    columns = {"folder": labels, "name prefix": prefixes}
    label, subject = label_and_subject(columns, options)
    label, linked = label or "folder", prefixes_name_subjects(prefixes, labels)
    notes = [] if subject else [NO_SUBJECTS]
    if linked and len(set(prefixes)) < len(prefixes) and not subject:
        notes.append(Message("datasets.note.replicates_by_prefix"))
    samples = [
        Sample(
            file.name,
            columns[label][row],
            columns[subject][row] if subject else file.name,
            {title: values[row] for title, values in columns.items()},
            prefixes[row] if linked else "",
        )
        for row, file in enumerate(used)
    ]
    return Listing(Sheet(samples, label, subject, notes), used, left_out)
