"""The curves to show for a dataset under a study's settings."""

from dataclasses import replace

from engine.datasets.dataset import Dataset, Kind
from engine.datasets.overview import Overview, overview
from engine.methods.settings import SPECTRA_PREPROCESSING, Settings


def overview_of(dataset: Dataset, settings: Settings) -> Overview:
    """Preprocessed spectra come with the raw ones as `before`."""
    raw = overview(dataset)
    if dataset.kind is not Kind.SPECTRA or all(
        settings.get(n) is None for n in SPECTRA_PREPROCESSING
    ):
        return raw
    from engine.methods.table import preprocessed  # loads scikit-learn

    return replace(overview(preprocessed(dataset, settings)), before=raw)
