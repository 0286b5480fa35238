"""A model's assessments of what is in some files. One that cannot be scored gets a reason."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from device.errors import UserError, explain
from engine.datasets.cells import looks_numeric
from engine.datasets.columns import in_columns
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.feature_table import read_feature_table, sample_names
from engine.datasets.files import File, open_files
from engine.datasets.layout import read_table
from engine.datasets.listing import is_data, is_sheet
from engine.datasets.recording_file import read_recording
from engine.datasets.spectrum_file import is_instrument_file, read_spectrum, spectrum_in
from engine.models.assessment import Assessed, Assessment
from engine.models.model import Model
from engine.progress import Progress
from engine.spectra.axis import on_axis, used_range
from engine.words import places_of

_MOST_VALUES = 20_000_000
"""Files are scored in batches of about this many numbers, which bounds the memory."""

Read = list[tuple[str, np.ndarray | Assessment]]
"""By name: a sample's values, or why it has none."""


def assess_paths(model: Model, paths: Sequence[Path], progress: Progress | None = None) -> Assessed:
    """A folder or zip stands for the data files in it. A table's rows are named FILE:SAMPLE.

    A table is one batch, and so is a run of files with one sample each.
    """
    assessed: Assessed = []
    waiting: Read = []
    for read in _read_paths(model, paths, progress or Progress()):
        if len(read) != 1:
            assessed += _assess(model, waiting) + _assess(model, read)
            waiting = []
            continue
        waiting += read
        if len(waiting) * getattr(read[0][1], "size", 0) > _MOST_VALUES:
            assessed, waiting = assessed + _assess(model, waiting), []
    return assessed + _assess(model, waiting)


def _assess(model: Model, read: Read) -> Assessed:
    samples = [values for _, values in read if isinstance(values, np.ndarray)]
    scored = iter(model.score(np.stack(samples)) if samples else ())
    return [(name, each if isinstance(each, Assessment) else next(scored)) for name, each in read]


def _read_paths(model: Model, paths: Sequence[Path], progress: Progress) -> Iterator[Read]:
    def refused(name: str, error: UserError | OSError) -> Read:
        return [(name, Assessment(reason=explain(error)))]

    for path in paths:
        try:
            with open_files(path) as files:
                wanted = (
                    [f for f in files if is_data(f) and not is_sheet(f.name)]
                    if len(files) > 1
                    else files
                )
                if not wanted:
                    raise UserError("It holds no data files.")
                for file in wanted:
                    progress.check()
                    name = str(path if len(files) == 1 else path / file.name)
                    try:
                        yield _read_file(model, file, name)
                    except (UserError, OSError) as error:
                        yield refused(name, error)
        except (UserError, OSError) as error:
            yield refused(str(path), error)


def _read_file(model: Model, file: File, name: str) -> Read:
    card = model.card
    if card.kind is Kind.RECORDINGS:
        return [(name, model.values_of(read_recording(file)))]
    if card.kind is Kind.SPECTRA:
        return _read_spectra(model, file, name)
    table = read_table(file, card.columns[:3])
    values = table.numbers(places_of(card.columns, table.header)).astype(np.float32)
    return list(zip([f"{name}:{row}" for row in sample_names(table)], values, strict=True))


def _read_spectra(model: Model, file: File, name: str) -> Read:
    """One spectrum, or a table of them."""
    card, used = model.card, used_range(model.card.settings)
    table = None if is_instrument_file(file) else read_table(file, all_numbers=True)
    if table is None or sum(map(looks_numeric, table.header)) < 2:
        spectrum = read_spectrum(file) if table is None else spectrum_in(table, lambda _: None)
        values = on_axis(spectrum, np.array(card.columns, float), card.peak_lists, used)
        return [(name, values)]
    dataset = read_feature_table(table, ImportOptions(kind=Kind.SPECTRA))
    names = [f"{name}:{sample.name}" for sample in dataset.samples]
    values = in_columns(dataset, card.columns, card.peak_lists, used)
    left_out = [
        (f"{name}:{row}", Assessment(reason=f"It is left out, {why}."))
        for row, why in dataset.left_out
    ]
    return [*zip(names, values, strict=True), *left_out]
