"""A model's assessments of what is in some files. One that cannot be scored gets a reason."""

from collections.abc import Sequence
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

_MOST_MISSING = 0.1


def assess_paths(model: Model, paths: Sequence[Path], progress: Progress | None = None) -> Assessed:
    """A folder or zip stands for the data files in it. A table's rows are named FILE:SAMPLE."""
    assessed: Assessed = []
    progress = progress or Progress()

    def refuse(name: str, error: UserError | OSError) -> None:
        assessed.append((name, Assessment(reason=explain(error))))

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
                        assessed += _assess_file(model, file, name)
                    except (UserError, OSError) as error:
                        refuse(name, error)
        except (UserError, OSError) as error:
            refuse(str(path), error)
    return assessed


def _assess_file(model: Model, file: File, name: str) -> Assessed:
    card = model.card
    if card.kind is Kind.RECORDINGS:
        return [(name, model.assess(read_recording(file)))]
    if card.kind is Kind.SPECTRA:
        return _assess_spectra(model, file, name)
    table = read_table(file, card.columns[:3])
    values = table.numbers(places_of(card.columns, table.header)).astype(np.float32)
    return _assess_rows(model, [f"{name}:{row}" for row in sample_names(table)], values)


def _assess_spectra(model: Model, file: File, name: str) -> Assessed:
    """One spectrum, or a table of them."""
    card, used = model.card, used_range(model.card.settings)
    table = None if is_instrument_file(file) else read_table(file, all_numbers=True)
    if table is None or sum(map(looks_numeric, table.header)) < 2:
        spectrum = read_spectrum(file) if table is None else spectrum_in(table, lambda _: None)
        values = on_axis(spectrum, np.array(card.columns, float), card.peak_lists, used)
        return _assess_rows(model, [name], values[None])
    dataset = read_feature_table(table, ImportOptions(kind=Kind.SPECTRA))
    names = [f"{name}:{sample.name}" for sample in dataset.samples]
    values = in_columns(dataset, card.columns, card.peak_lists, used)
    return _assess_rows(model, names, values) + [
        (f"{name}:{row}", Assessment(reason=f"It is left out, {why}."))
        for row, why in dataset.left_out
    ]


def _assess_rows(model: Model, names: list[str], values: np.ndarray) -> Assessed:
    def checked(row: np.ndarray, assessment: Assessment) -> Assessment:
        if np.isnan(row).mean() > _MOST_MISSING:
            return Assessment(reason=f"More than {_MOST_MISSING:.0%} of its features are empty.")
        if model.card.kind is Kind.SPECTRA and np.nanmin(row) == np.nanmax(row):
            return Assessment(reason="The spectrum is flat at the model's m/z values.")
        return assessment

    return list(zip(names, map(checked, values, model.score(values), strict=True), strict=True))
