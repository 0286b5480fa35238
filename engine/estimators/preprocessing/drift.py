"""Moves an old instrument's samples to where a few labelled samples of a new one lie.

Classes are compared one by one, so that another mix of them does not pass for drift.
"""

import numpy as np

_KNEE = 0.1
"""As a share of a feature's geometric mean."""
_BOTH_SIGNS = 0.1
"""The share of the rarer sign from which a feature is no magnitude."""


def _mean(values: np.ndarray) -> np.ndarray:
    """Down the rows; NaN for a column without values."""
    counts = np.isfinite(values).sum(0)
    return np.nansum(values, 0) / np.where(counts, counts, np.nan)


def _shift(old: np.ndarray, y: np.ndarray, new: np.ndarray, y_new: np.ndarray) -> np.ndarray:
    """The mean, over the classes that both have, of the difference between their means."""
    shifts = [_mean(new[y_new == c]) - _mean(old[y == c]) for c in np.intersect1d(y, y_new)]
    return np.nan_to_num(_mean(np.reshape(shifts, (len(shifts), old.shape[1]))))


def _log_size(values: np.ndarray) -> np.ndarray:
    """NaN for a zero."""
    return np.log(np.where(values != 0, np.abs(values), np.nan), dtype=float)


def _gain(old: np.ndarray, y: np.ndarray, new: np.ndarray, y_new: np.ndarray) -> np.ndarray:
    return np.exp(_shift(_log_size(old), y, _log_size(new), y_new))


def has_both_signs(X: np.ndarray) -> np.ndarray:
    return np.minimum((X < 0).mean(0), (X > 0).mean(0)) > _BOTH_SIGNS


def _moved_features(
    old: np.ndarray, y: np.ndarray, new: np.ndarray, y_new: np.ndarray
) -> np.ndarray:
    """By a gain for each feature; by an offset for one that takes both signs.

    Under arcsinh, unlike the logarithm, a zero or a stray sign is a value like any other.
    """
    before = _KNEE * np.exp(np.nan_to_num(_mean(_log_size(old))))
    after = before * _gain(old, y, new, y_new)
    scaled = np.arcsinh(old / before)
    by_gain = after * np.sinh(scaled + _shift(scaled, y, np.arcsinh(new / after), y_new))
    signed = has_both_signs(old) | has_both_signs(new)
    return np.where(signed, old + _shift(old, y, new, y_new), by_gain)


def _moved_recordings(
    old: np.ndarray, y: np.ndarray, new: np.ndarray, y_new: np.ndarray
) -> np.ndarray:
    """Each sensor's clean-air level as a feature, and its response by a gain."""
    changes = [each - each[:, :1] for each in (old, new)]
    before, after = (np.sqrt(np.square(each).mean(1, dtype=float)) for each in changes)
    gain = _gain(before, y, after, y_new)
    level = _moved_features(old[:, 0], y, new[:, 0], y_new)
    return level[:, None] + changes[0] * gain.astype(np.float32)


def moved(old: np.ndarray, y: np.ndarray, new: np.ndarray, y_new: np.ndarray) -> np.ndarray:
    """The `old` samples as the new instrument might have measured them, in their own shape.

    They are (samples, features), or recordings (samples, 1 + steps, sensors) with clean air first.
    """
    move = _moved_recordings if old.ndim == 3 else _moved_features
    return move(old, y, new, y_new).astype(np.float32)
