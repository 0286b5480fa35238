"""Measures of the sensors' noise, swing and response."""

import warnings

import numpy as np

from device.profile import Phase
from device.recording import Recording
from engine.signals.grid import clean_air

_MOST_POINTS = 675


def block_means(values: np.ndarray, count: int) -> np.ndarray:
    """(rows, sensors) -> (up to `count`, sensors); NaN for a block without readings."""
    starts = np.linspace(0, len(values), min(count, len(values)), endpoint=False).astype(int)
    present = ~np.isnan(values)
    sums, counts = (
        np.add.reduceat(a, starts, dtype=float) for a in (np.where(present, values, 0), present)
    )
    return np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)


def noise(values: np.ndarray) -> np.ndarray:
    """Each sensor's, from second differences, which a smooth response hardly touches."""
    bends = np.diff(block_means(values, _MOST_POINTS), 2, axis=0)
    present = ~np.isnan(bends)
    return np.sqrt((bends**2).sum(0, where=present) / np.maximum(present.sum(0), 1) / 6)


def swing(values: np.ndarray, blocks: int) -> np.ndarray:
    """How far each sensor's level moves, noise averaged out."""
    means = block_means(values, blocks)
    return np.nan_to_num(np.fmax.reduce(means) - np.fmin.reduce(means))


def response(recording: Recording) -> np.ndarray:
    """Each sensor's greatest change from clean air during the sample, with its sign."""
    sample = recording.values[recording.rows(Phase.SAMPLE)]
    if not len(sample):
        return np.zeros(len(recording.sensors))
    changes = np.nan_to_num(block_means(sample, 20) - clean_air(recording))
    return changes[np.abs(changes).argmax(0), np.arange(changes.shape[1])]


def median_of(values: np.ndarray) -> np.ndarray:
    """Down the rows, passing over NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmedian(values, axis=0)
