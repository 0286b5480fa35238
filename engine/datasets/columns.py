"""A dataset's values in the columns of another dataset, or of a model."""

import numpy as np

from device.errors import UserError
from engine.datasets.dataset import Dataset, Kind
from engine.spectra.axis import Spectrum, on_axis
from engine.words import fold, listed


def in_columns(dataset: Dataset, columns: tuple[str, ...], peak_lists: bool) -> np.ndarray:
    """Sensors and features go by name, spectra by m/z."""
    if dataset.columns == columns:
        return dataset.values
    if dataset.kind is Kind.SPECTRA:
        axis = np.array(columns, float)
        spectra = (Spectrum(dataset.axis, row, dataset.peak_lists) for row in dataset.values)
        return np.stack([on_axis(spectrum, axis, peak_lists) for spectrum in spectra])
    return dataset.values[..., places_of(columns, dataset.columns)]


def places_of(wanted: tuple[str, ...], present: tuple[str, ...] | list[str]) -> list[int]:
    position = {fold(name): column for column, name in enumerate(present)}
    if lacking := [name for name in wanted if fold(name) not in position]:
        raise UserError(f"It lacks the features {listed(lacking)}.")
    return [position[fold(name)] for name in wanted]
