"""Which file is which sample: from a sample sheet, or from one subfolder per class."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from device.errors import UserError
from device.messages import listed
from engine.base.text import fold, unify
from engine.datasets.dataset import ImportOptions, Sample
from engine.datasets.io import bosch
from engine.datasets.io.cells import TEXT_FILES
from engine.datasets.io.files import File
from engine.datasets.io.layout import read_table
from engine.datasets.io.spectrum_file import is_instrument_file
from engine.datasets.io.table import Table
from engine.datasets.io.workbook import WORKBOOKS
from engine.datasets.sheet import NO_SUBJECTS, Sheet, read_sheet

_PROSE = re.compile(r"(read ?me|licen[cs]e|notes?)\b", re.IGNORECASE)
_REPLICATE = re.compile(
    r"(.+?)(?:[ _-]\(?(?:r|rep|run)?\d{1,2}\)?|(?<=\d)[ _-]?[a-h])", re.IGNORECASE
)
_FEWEST_SERIES = 3


@dataclass(frozen=True)
class Listing:
    sheet: Sheet
    files: list[File]
    """One for each of the sheet's samples."""
    left_out: list[tuple[str, str]]
    by_names: bool = False
    """Only the files' names can tell the classes."""
    absent: dict[str, UserError] = field(default_factory=dict)


def is_sheet(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return str(path.with_suffix("")) == "samples" and path.suffix in TEXT_FILES | WORKBOOKS


def is_data(file: File) -> bool:
    prose = _PROSE.match(PurePosixPath(file.name).name)
    tabular = file.suffix in TEXT_FILES | WORKBOOKS | {bosch.SUFFIX}
    return is_instrument_file(file) or (tabular and not prose)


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
        raise UserError(f"None of these is a data file: {listed(file.name for file in files)}.")
    samples = [Sample(file.name, "", file.name, {}) for file in used]
    left_out = [
        (file.name, "as they are no data files")
        for file in files
        if len(files) > 1 and not is_data(file)
    ]
    return Listing(Sheet(samples, None, None, []), used, left_out, by_names=True)


def file_names(sheet: Table) -> tuple[int, list[str]]:
    """Their column, and the name in each row."""
    column = sheet.find("file", "file name")
    column = sheet.require("file") if column is None else column
    return column, [(cell or "").strip() for cell in sheet.cells[:, column]]


def from_sample_sheet(
    sheet_file: File, files: list[File], options: ImportOptions, tolerant: bool = False
) -> Listing:
    """With `tolerant`, a file that is not there is no error yet, but is among the `absent`."""
    table = read_table(sheet_file)
    column, names = file_names(table)
    others = [c for c in range(len(table.header)) if c != column]
    sheet = read_sheet(table, names, others, options)
    exact = {file.name: file for file in files}
    loose = {_path_key(file.name): file for file in files}
    below = _bruker_by_folder(loose)
    matched: dict[File, Sample] = {}
    left_out, absent = [], {}
    for row, sample in enumerate(sheet.samples):
        key = _path_key(sample.name)
        file = exact.get(sample.name) or loose.get(key) or _bruker_spectrum(key, loose, below)
        if file in matched:
            raise UserError(
                f"{table.place(row, column)}: {sample.name} is listed twice. Remove one."
            )
        if file:
            matched[file] = sample
        elif sample.label:
            absent[sample.name] = UserError(
                f"{table.place(row, column)}: there is no file '{sample.name}' beside the sheet. "
                "Correct the name or remove the row."
            )
        else:
            left_out.append((f"row {table.row_numbers[row]}", "as it has no file and no label"))
    if not matched:
        none = UserError(f"{table.name} names none of the files beside it.")
        raise next(iter(absent.values()), none)
    if absent and not tolerant:
        raise next(iter(absent.values()))
    unlisted = [file for file in files if file not in matched and file != sheet_file]
    left_out += [(file.name, f"as {table.name} does not list them") for file in unlisted]
    return Listing(
        replace(sheet, samples=list(matched.values())), list(matched), left_out, absent=absent
    )


def from_class_folders(files: list[File], options: ImportOptions) -> Listing:
    used = [file for file in files if "/" in file.name and is_data(file)]
    if not used:
        return unlabelled(files)
    left_out = [
        (file.name, "as they are no data files" if "/" in file.name else "as they are in no class")
        for file in files
        if "/" not in file.name or not is_data(file)
    ]
    paths = [PurePosixPath(file.name) for file in used]
    labels = unify([path.parts[0] for path in paths])
    series = [_series(path) for path in paths]
    columns = {"folder": labels, "name prefix": series}
    chosen = {}
    for role, name in (("label", options.label), ("subject", options.subject)):
        chosen[role] = next((title for title in columns if fold(title) == fold(name or "")), None)
        if name and not chosen[role] and fold(name) != role:
            raise UserError(f"Without samples.csv the {role} can only be {listed(columns)}.")
    subjects = columns[chosen["subject"]] if chosen["subject"] else [file.name for file in used]
    notes = [] if chosen["subject"] else [NO_SUBJECTS]
    # With few prefixes in a class, as in cancer_1, cancer_2, the number is the person.
    prefixes = Counter(label for label, _ in set(zip(labels, series, strict=True)))
    linked = min(prefixes.values()) >= _FEWEST_SERIES
    if linked and len(set(series)) < len(series) and not chosen["subject"]:
        notes.append("Files whose names look like replicates stay on one side of every split.")
    samples = [
        Sample(
            file.name,
            columns[chosen["label"] or "folder"][row],
            subjects[row],
            {title: values[row] for title, values in columns.items()},
            series[row] if linked else "",
        )
        for row, file in enumerate(used)
    ]
    sheet = Sheet(samples, chosen["label"] or "folder", chosen["subject"], notes)
    return Listing(sheet, used, left_out)


def _series(path: PurePosixPath) -> str:
    """cancer/P01/a.csv and cancer/P01_2.csv both give cancer/P01."""
    if len(path.parts) > 2:
        return str(path.parent)
    match = _REPLICATE.fullmatch(path.stem)
    return f"{path.parent}/{match[1] if match else path.stem}"
