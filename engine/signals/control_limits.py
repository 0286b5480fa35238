"""Control limits of Shewhart's chart of single values."""

__lazy_modules__ = ["scipy.special"]

import numpy as np
from scipy.special import ndtr, stdtrit

FEWEST_RUNS, _MOST_RUNS = 5, 20


def control_limits(values: np.ndarray) -> np.ndarray:
    """(runs,) -> (runs, 2); NaN for the first few.

    Each run is judged by the runs in control before it, up to the first twenty.
    """
    limits = np.full((len(values), 2), np.nan)
    reference: list[float] = []
    for place, value in enumerate(values):
        if (count := len(reference)) >= FEWEST_RUNS:
            # The interval that holds a new value as surely as 3 sigma would, given so few runs.
            reach = stdtrit(count - 1, ndtr(3)) * np.std(reference, ddof=1) * np.sqrt(1 + 1 / count)
            limits[place] = np.mean(reference) - reach, np.mean(reference) + reach
        if count < _MOST_RUNS and not is_outside(value, limits[place]):
            reference.append(value)
    return limits


def is_outside(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return (values < limits[..., 0]) | (values > limits[..., 1])
