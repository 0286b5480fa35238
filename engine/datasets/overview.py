"""Each class's typical curves, for the preview and as the backdrop to a single sample."""

import warnings
from dataclasses import dataclass

import numpy as np

from engine.datasets.dataset import Dataset

_MOST_POINTS = 240
MOST_PANELS = 16


@dataclass(frozen=True, eq=False)
class Overview:
    """One panel for each sensor of recordings; a table has one, across its features."""

    x: np.ndarray
    x_title: str
    y_title: str
    panels: tuple[str, ...]
    curves: np.ndarray
    """(samples, points, panels)."""
    quartiles: dict[str, np.ndarray]
    """By class: (3, points, panels)."""


def overview(dataset: Dataset) -> Overview:
    values, grid = dataset.values, dataset.grid
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty cells stay so
        if grid:
            steps = _evenly(grid.steps)
            curves = values[:, 1 + steps, :MOST_PANELS] - values[:, :1, :MOST_PANELS]
            x = steps * (grid.seconds / grid.steps if grid.seconds else 1)
            titles = ("Time (s)" if grid.seconds else "Step", "Change from baseline")
            panels = dataset.columns[:MOST_PANELS]
        else:
            x = _evenly(values.shape[1]) + 1
            chosen = values[:, x - 1]
            curves = ((chosen - np.nanmean(chosen, 0)) / np.nanstd(chosen, 0))[:, :, None]
            titles, panels = ("Feature", "Standard deviations from the mean"), ("",)
        labels = np.array([sample.label for sample in dataset.samples])
        quantile = np.nanquantile if np.isnan(curves).any() else np.quantile
        quartiles = {
            name or "unlabelled": quantile(curves[labels == name], [0.25, 0.5, 0.75], axis=0)
            for name in dataset.class_counts or [""]
        }
    return Overview(x, *titles, panels, curves, quartiles)


def _evenly(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
