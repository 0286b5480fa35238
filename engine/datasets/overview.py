"""Each class's typical curves, for the preview and as the backdrop to a single sample."""

import warnings
from dataclasses import dataclass

import numpy as np

from device.messages import Message
from engine.datasets.dataset import Dataset, Kind
from engine.datasets.task import in_colour_order

_MOST_POINTS = 240
MOST_PANELS = 16


@dataclass(frozen=True, eq=False)
class Overview:
    """Curves by class: a panel for each sensor of recordings, or one across a table's features."""

    x: np.ndarray
    x_title: str
    y_title: str
    panels: tuple[str, ...]
    curves: np.ndarray
    """(samples, points, panels)."""
    quartiles: dict[str, np.ndarray]
    """By class: (3, points, panels). Empty where `means` serve instead."""
    means: dict[str, np.ndarray]
    """By class, at every point: for spectra and wide tables, which are zoomed into."""
    labels: np.ndarray
    before: Overview | None = None
    """The same spectra without their preprocessing."""

    @property
    def classes(self) -> list[str]:
        """In the order of their colours."""
        return list(self.means or self.quartiles)


def overview(dataset: Dataset) -> Overview:
    unlabelled = Message("datasets.unlabelled")
    labels = np.array([sample.label or unlabelled for sample in dataset.samples])
    classes = {
        name: labels == name for name in in_colour_order(dataset.class_counts) or [unlabelled]
    }
    values, grid = dataset.values, dataset.grid
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty cells stay so
        if grid:
            steps = (
                np.linspace(0, grid.steps - 1, min(grid.steps, _MOST_POINTS)).round().astype(int)
            )
            curves = values[:, 1 + steps, :MOST_PANELS] - values[:, :1, :MOST_PANELS]
            x = steps * (grid.seconds / grid.steps if grid.seconds else 1)
            titles = _titles("time" if grid.seconds else "step", "change")
            panels = dataset.columns[:MOST_PANELS]
        elif dataset.kind is Kind.TABLE and len(dataset.columns) <= _MOST_POINTS:
            spread = np.nanstd(values, 0, float)
            curves = ((values - np.nanmean(values, 0)) / np.where(spread, spread, 1))[:, :, None]
            x, titles, panels = dataset.axis, _titles("feature", "deviations"), ("",)
        else:
            spectra = dataset.kind is Kind.SPECTRA
            titles = _titles("mz", "intensity") if spectra else _titles("feature", "value")
            means = {name: np.nanmean(values[rows], 0) for name, rows in classes.items()}
            return Overview(dataset.axis, *titles, ("",), values[:, :, None], {}, means, labels)
        quantile = np.nanquantile if np.isnan(curves).any() else np.quantile
        quartiles = {
            name: quantile(curves[rows], [0.25, 0.5, 0.75], axis=0)
            for name, rows in classes.items()
        }
    return Overview(x, *titles, panels, curves, quartiles, {}, labels)


def _titles(x: str, y: str) -> tuple[str, str]:
    return Message(f"datasets.axis.{x}"), Message(f"datasets.axis.{y}")
