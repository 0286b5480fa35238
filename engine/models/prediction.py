"""Assesses the samples in files with a model. One that cannot be scored gets a reason."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from device.errors import UserError, explain
from device.link import journal
from device.messages import Message
from engine.base.progress import Progress
from engine.base.text import places_of
from engine.datasets.columns import in_columns
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.feature_table import read_feature_table, sample_names
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.files import File, open_files
from engine.datasets.io.formats import holds_scans, read_table
from engine.datasets.io.layout import Layout
from engine.datasets.io.recording_file import read_recording, recording_in, recording_tables
from engine.datasets.io.spectrum_file import read_spectrum, spectrum_in
from engine.datasets.io.table import Table
from engine.datasets.io.totals import split_off_summaries
from engine.datasets.listing import is_data, is_sheet
from engine.models.assessment import Assessed, Assessment
from engine.models.model import Input, Model
from engine.signals.mz_axis import on_axis, used_range

_MOST_VALUES = 20_000_000
"""Files are scored in batches of about this many numbers, which bounds the memory."""

Read = list[tuple[str, Input]]
"""By name."""


def assess_paths(
    model: Model,
    paths: Sequence[Path],
    progress: Progress | None = None,
    layout: Layout | None = None,
) -> Assessed:
    """A folder or archive stands for its data files. Several samples of a file are FILE:NAME.

    A table is one batch, and so is a run of files with one sample each.
    """
    if layout is Layout.SIDE_BY_SIDE and model.card.kind is not Kind.RECORDINGS:
        raise UserError(
            Message("models.not_side_by_side", kind=Message(f"models.kind.{model.card.kind}"))
        )
    assessed: Assessed = []
    batch: Read = []
    for read in _read_paths(model, paths, progress or Progress(), layout):
        if len(read) != 1:
            assessed += _assess(model, batch) + _assess(model, read)
            batch = []
            continue
        batch += read
        if len(batch) * getattr(read[0][1].values, "size", 0) > _MOST_VALUES:
            assessed, batch = assessed + _assess(model, batch), []
    return assessed + _assess(model, batch)


def _assess(model: Model, read: Read) -> Assessed:
    samples = [each.values for _, each in read if each.values is not None and not each.refusal]
    scored = iter(model.score(np.stack(samples)) if samples else ())
    return [
        (name, Assessment(reason=each.refusal) if each.refusal else next(scored))
        for name, each in read
    ]


def _left_out(rows: Sequence[tuple[str, str]]) -> Read:
    return [(row, Input(refusal=Message("models.left_out", reason=why))) for row, why in rows]


def _read_paths(
    model: Model, paths: Sequence[Path], progress: Progress, layout: Layout | None
) -> Iterator[Read]:
    for path in paths:
        try:
            with open_files(path) as files:
                wanted = (
                    [f for f in files if is_data(f) and not is_sheet(f.name)]
                    if len(files) > 1
                    else files
                )
                if not wanted:
                    raise UserError(Message("models.no_data_files"))
                for file in wanted:
                    progress.check()
                    name = str(path if len(files) == 1 else path / file.name)
                    read = read_inputs(model, file, layout)
                    yield [(f"{name}:{part}" if part else name, each) for part, each in read]
        except (UserError, OSError) as error:
            yield [(str(path), Input(refusal=explain(error)))]


def read_inputs(model: Model, file: File, layout: Layout | None) -> Read:
    """A file's samples. One that is a single sample, or cannot be read, has the name ''."""
    read = {Kind.RECORDINGS: _read_recordings, Kind.SPECTRA: _read_spectra, Kind.TABLE: _read_rows}
    try:
        return read[model.card.kind](model, file, layout)
    except (UserError, OSError) as error:
        return [("", Input(refusal=explain(error)))]


def _read_recordings(model: Model, file: File, layout: Layout | None) -> Read:
    if file.suffix == journal.SUFFIX:
        return [("", model.input_of(read_recording(file)))]
    read: Read = []
    for part, table in recording_tables(file, layout, model.card.columns).items():
        try:
            read.append((part, model.input_of(recording_in(table, lambda _: None))))
        except UserError as error:
            read.append((part, Input(refusal=str(error))))
    return read


def _read_rows(model: Model, file: File, layout: Layout | None) -> Read:
    columns = model.card.columns
    table, summaries = split_off_summaries(with_features_in_columns(file, columns, layout))
    values = table.numbers(places_of(columns, table.header)).astype(np.float32)
    return [*zip(sample_names(table), map(Input, values), strict=True), *_left_out(summaries)]


def with_features_in_columns(file: File, features: Sequence[str], layout: Layout | None) -> Table:
    """New samples have no row of classes, so the features' names show how the table lies."""
    if layout is Layout.TRANSPOSED:
        return read_table(file, layout=layout)
    try:
        table = read_table(file, features[:3], layout=Layout.USUAL)
        places_of(features, table.header)
    except UserError:
        if layout is None:
            with suppress(UserError):
                turned = read_table(file, layout=Layout.TRANSPOSED)
                places_of(features, turned.header)
                return turned
        raise
    return table


def _read_spectra(model: Model, file: File, layout: Layout | None) -> Read:
    """One spectrum, or a table of them."""
    card, used = model.card, used_range(model.card.settings)
    table = None if holds_scans(file) else read_table(file, all_numbers=True, layout=layout)
    if table is None or sum(map(looks_numeric, table.header)) < 2:
        spectrum = read_spectrum(file) if table is None else spectrum_in(table, lambda _: None)
        values = on_axis(spectrum, np.array(card.columns, float), card.peak_lists, used)
        return [("", Input(values))]
    dataset = read_feature_table(table, ImportOptions(kind=Kind.SPECTRA))
    names = [sample.name for sample in dataset.samples]
    values = in_columns(dataset, card.columns, card.peak_lists, used)
    return [*zip(names, map(Input, values), strict=True), *_left_out(dataset.left_out)]
