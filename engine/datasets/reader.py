"""Reads a file, folder or archive as a dataset, for the window and every command alike."""

from dataclasses import replace
from pathlib import Path

from device.errors import Question, UserError
from device.messages import Message, listed, sentences
from device.profile import MAX_SENSORS
from engine.base.progress import Progress
from engine.datasets.dataset import Dataset, ImportOptions, Kind, Sample
from engine.datasets.feature_table import read_feature_table
from engine.datasets.io import bosch
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.clock import clock_columns, has_clock_column
from engine.datasets.io.files import File, open_files
from engine.datasets.io.formats import holds_scans, read_table
from engine.datasets.io.layout import Layout
from engine.datasets.io.long_format import sensor_column
from engine.datasets.io.orientation import classes_in_place_of_units, with_sensors_in_columns
from engine.datasets.io.recording_file import recording_in
from engine.datasets.io.side_by_side import is_side_by_side
from engine.datasets.io.spectrum_file import holds_spectrum
from engine.datasets.io.table import Table
from engine.datasets.listing import (
    NO_DATA,
    Listing,
    from_class_folders,
    from_sample_sheet,
    is_data,
    is_sheet,
    unlabelled,
)
from engine.datasets.many_files import read_listed
from engine.datasets.recordings import gather_recordings
from engine.datasets.replicates import average_replicates, with_replicates_linked
from engine.datasets.sheet import LABEL_NAMES


def read_dataset(
    path: Path, options: ImportOptions | None = None, progress: Progress | None = None
) -> Dataset:
    options, progress = options or ImportOptions(), progress or Progress()
    with open_files(root_of(path)) as files:
        dataset = _from_files(files, options, progress)
    _check_followed(options, dataset)
    if not options.subject:
        dataset = with_replicates_linked(dataset)
    return average_replicates(dataset) if options.average_replicates else dataset


def root_of(path: Path) -> Path:
    """A sample sheet stands for its folder."""
    lists_files = path.is_file() and is_sheet(path.name) and _lists_files(File.at(path))
    return path.parent if lists_files else path


def _check_followed(options: ImportOptions, dataset: Dataset) -> None:
    for option, ignored in (
        ("label", options.label and not dataset.label_column),
        ("subject", options.subject and not dataset.subject_column),
        ("channels", options.channels and not dataset.grid),
        ("features", options.features and dataset.grid),
    ):
        if ignored:
            raise UserError(Message(f"datasets.does_not_apply.{option}"))


def _from_files(files: list[File], options: ImportOptions, progress: Progress) -> Dataset:
    if only := only_file(files):
        dataset = from_one_file(only, options)
        unread = tuple((f.name, NO_DATA) for f in files if f != only)
        return replace(dataset, left_out=unread + dataset.left_out)
    return read_listed(listing_of(files, options), options, progress)


def only_file(files: list[File]) -> File | None:
    """The one file that holds all the data, if there are no others."""
    data = [file for file in files if is_data(file)]
    return (data or files)[0] if len(files) == 1 or len(data) == 1 else None


def listing_of(files: list[File], options: ImportOptions) -> Listing:
    sheets = [file for file in files if is_sheet(file.name)]
    if len(sheets) > 1:
        raise UserError(Message("datasets.sheet.several", names=listed(s.name for s in sheets)))
    if options.kind is Kind.TABLE:
        raise UserError(Message("datasets.table_of_many_files"))
    if sheets:
        return from_sample_sheet(sheets[0], files, options, tolerant=True)
    return from_class_folders(files, options)


def _lists_files(file: File) -> bool:
    return read_table(file).find("file", "file name") is not None


def from_one_file(file: File, options: ImportOptions) -> Dataset:
    """A table with a row per sample, a single spectrum or recording, or recordings side by side."""
    words = [options.label] if options.label else []
    table = None if holds_scans(file) else read_table(file, words, layout=options.layout)
    may_be_spectrum = options.kind in (None, Kind.SPECTRA) and not options.label
    if table is None or (may_be_spectrum and holds_spectrum(table)):
        return read_listed(unlabelled([file]), replace(options, kind=Kind.SPECTRA), Progress())
    may_be_recording = options.kind in (None, Kind.RECORDINGS) and not (words or options.features)
    if may_be_recording and not options.layout:
        table = with_sensors_in_columns(table)
    kind = Kind.RECORDINGS if options.layout is Layout.SIDE_BY_SIDE else options.kind
    if (kind or _kind_of(table, options)) is not Kind.RECORDINGS:
        return read_feature_table(table, options)
    if options.layout is Layout.SIDE_BY_SIDE or (not options.layout and is_side_by_side(table)):
        options = replace(options, kind=Kind.RECORDINGS, layout=Layout.SIDE_BY_SIDE)
        return read_listed(unlabelled([file]), options, Progress())
    notes: list[str] = []
    recording = recording_in(table, notes.append)
    label = table.find(*LABEL_NAMES)
    labels = set() if label is None else set(table.text(label))
    sample = Sample(file.name, labels.pop() if len(labels) == 1 else "", file.name, {})
    dataset = gather_recordings([sample], [recording], options)
    return replace(dataset, notes=(*notes, *dataset.notes))


def _kind_of(table: Table, options: ImportOptions) -> Kind:
    if options.label or options.features or sum(map(looks_numeric, table.header)) > MAX_SENSORS:
        return Kind.TABLE
    if bosch.is_raw_data(table) or table.stamps:
        return Kind.RECORDINGS
    if classes := classes_in_place_of_units(table):
        raise Question(
            Message("datasets.ask.untitled_classes", file=table.name, classes=listed(classes)),
            "--kind recordings",
        )
    label = table.find(*LABEL_NAMES)
    names = table.find("sample", "subject")
    named_rows = (
        names is not None and not table.is_numeric(names) and len(set(table.text(names))) > 1
    )
    if label is not None and (named_rows or len(set(table.text(label))) > 1):
        if named_rows or not has_clock_column(table):
            return Kind.TABLE
        doubt = Message("datasets.time_and_labels", file=table.name)
    else:
        known = {*clock_columns(table), sensor_column(table)}
        varying = [
            table.title(column)
            for column in range(len(table.header))
            if column not in known
            and not table.is_numeric(column)
            and len(set(table.text(column))) > 1
        ]
        if not varying or has_clock_column(table) or table.find("phase") is not None:
            return Kind.RECORDINGS
        doubt = Message("datasets.text_but_no_label", file=table.name, columns=listed(varying))
    raise Question(
        sentences(doubt, Message("datasets.ask.recording_or_table")),
        Message("datasets.answer.recording_or_table"),
        table.header,
    )
