"""A dataset's values in the columns of another dataset, or of a model."""

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import places_of
from engine.datasets.dataset import Dataset, Kind
from engine.signals.mz_axis import Spectrum, on_axis, peak_bins


def in_columns(
    dataset: Dataset, columns: tuple[str, ...], peak_lists: bool, used: tuple[float, float]
) -> np.ndarray:
    """The values in these columns: sensors and features go by name, spectra by m/z."""
    if dataset.columns == columns:
        return dataset.values
    if dataset.kind is Kind.SPECTRA:
        axis = np.array(columns, float)
        if peak_lists and dataset.peak_lists and not np.allclose(axis, peak_bins(axis), rtol=1e-8):
            # An absent bin holds no peak, but a column that a table lacks was not looked for.
            offered = on_axis(Spectrum(dataset.axis, np.ones(len(dataset.axis)), True), axis, True)
            if lacking := [
                columns[c] for c in np.flatnonzero(offered == 0) if used[0] <= axis[c] <= used[1]
            ]:
                raise UserError(Message("datasets.peaks_lacking", mz=listed(lacking)))
        spectra = (Spectrum(dataset.axis, row, dataset.peak_lists) for row in dataset.values)
        return np.stack([on_axis(spectrum, axis, peak_lists, used) for spectrum in spectra])
    return dataset.values[..., places_of(columns, dataset.columns)]
