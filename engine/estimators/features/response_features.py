"""The classic features of a gas sensor's response: its size, course and slopes, and ratios."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from engine.estimators.base import Transformer, as_signals
from engine.estimators.numerics import resampled

_TINY = 1e-12


def _course(signals: np.ndarray) -> np.ndarray:
    """(samples, 13, sensors): eight stretches' means, the extremes, the spread, and the steepest
    rise and recovery."""
    change = resampled(signals[:, 1:], 128) - signals[:, :1]
    slopes = np.diff(resampled(change, 32), axis=1)
    figures = [change.max(1), change.min(1), change.std(1), slopes.max(1), slopes.min(1)]
    return np.concatenate([resampled(change, 8), np.stack(figures, 1)], 1)


class ResponseFeatures(Transformer):
    """Extracts 26 figures from each sensor's response.

    (samples, 1 + steps, sensors), clean air first -> (samples, 26 * sensors).
    Each figure comes in the sensor's typical responses, and as a share of its clean-air level. Both
    pass through asinh, so that a linear classifier can form ratios between sensors.
    """

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        signals = as_signals(X)
        self.typical_ = np.median(np.sqrt((_course(signals)[:, :8] ** 2).mean(1)), 0) + _TINY
        # A sensor that rests near zero has no level to divide by.
        self.least_level_ = 0.05 * np.abs(signals).mean((0, 1)) + _TINY
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        course = _course(signals := as_signals(X))
        level = np.maximum(np.abs(signals[:, :1]), self.least_level_)
        return np.arcsinh(np.hstack([course / self.typical_, 3 * course / level])).reshape(
            len(X), -1
        )
