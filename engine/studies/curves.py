"""The curves to show for a dataset under a study's settings."""

from dataclasses import replace

from sklearn.utils.validation import has_fit_parameter

from engine.datasets.dataset import Dataset, Kind
from engine.datasets.overview import Overview, overview
from engine.methods.options import check_preprocessing
from engine.methods.pipelines import build_steps
from engine.methods.preprocessing import SPECTRA_SETTINGS
from engine.methods.settings import Settings
from engine.signals.mz_axis import mz_name


def preprocessed(dataset: Dataset, settings: Settings) -> Dataset:
    """Spectra as the methods would see them, but fitted on all samples: for showing only."""
    check_preprocessing(dataset, settings)
    values, mz = dataset.values, dataset.axis
    *steps, _classifier = build_steps("centroid", Kind.SPECTRA, settings).values()
    for step in steps:
        axis = {"mz": mz} if has_fit_parameter(step, "mz") else {}
        values, mz = step.fit(values, **axis).transform(values), getattr(step, "mz_", mz)
    return replace(dataset, values=values, columns=tuple(map(mz_name, mz)))


def overview_of(dataset: Dataset, settings: Settings) -> Overview:
    """Preprocessed spectra come with the raw ones as `before`."""
    raw = overview(dataset)
    untouched = all(settings.get(each.name) is None for each in SPECTRA_SETTINGS)
    if dataset.kind is not Kind.SPECTRA or untouched:
        return raw
    return replace(overview(preprocessed(dataset, settings)), before=raw)
