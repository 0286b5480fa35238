"""The centroid methods' compiled loops.

Matrices are (features, samples), so that one feature is one run of memory.
A gap is |x - c0| - |x - c1| on one feature: how much nearer x is to the positive centroid.
L1 distances add over features, so a subset calls a sample positive if its gaps sum above zero.
"""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def left_out_gaps(
    columns: np.ndarray, y: np.ndarray, group: np.ndarray, ties: np.ndarray
) -> np.ndarray:
    """Each sample's gaps to the centroids of all other subjects, without refitting."""
    cell = 2 * group + y
    own_counts = np.bincount(cell, minlength=2 * (group.max() + 1))
    counts = np.bincount(y)
    share0, share1 = (
        1 / (counts[0] - own_counts[2 * group]),
        1 / (counts[1] - own_counts[2 * group + 1]),
    )
    gaps, own = np.empty(columns.shape), np.empty(len(own_counts))
    for feature, x in enumerate(columns):
        own[:] = 0
        sum0 = sum1 = 0.0
        for i in range(len(x)):
            own[cell[i]] += x[i]
            sum0 += x[i] * (1 - y[i])
            sum1 += x[i] * y[i]
        for i in range(len(x)):
            c0, c1 = (
                (sum0 - own[2 * group[i]]) * share0[i],
                (sum1 - own[2 * group[i] + 1]) * share1[i],
            )
            gaps[feature, i] = abs(x[i] - c0) - abs(x[i] - c1) - ties[feature]
    return gaps


@_compiled
def _merit(total: np.ndarray, sign: int, gaps: np.ndarray, worth: np.ndarray) -> int:
    merit = 0
    for i in range(len(total)):
        merit += worth[i] * (total[i] + sign * gaps[i] > 0)
    return merit


@_compiled
def merits_with_each(gaps: np.ndarray, total: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """The merit of a subset, whose gaps sum to `total`, with each feature added in turn."""
    merits = np.empty(len(gaps), np.int64)
    for feature in range(len(gaps)):
        merits[feature] = _merit(total, 1, gaps[feature], worth)
    return merits


@_compiled
def drop_features(
    gaps: np.ndarray, order: np.ndarray, worth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Go round `order`, dropping each feature that the merit can spare, until none goes.

    Returns which are kept, and the merit after each drop, beginning with that of all.
    """
    kept, merits = np.ones(len(gaps), np.bool_), np.empty(len(gaps), np.int64)
    total, dropped, before = np.zeros(gaps.shape[1]), 0, -1
    while dropped > before:
        before = dropped
        total[:] = 0  # summed afresh on each pass, so that rounding does not pile up
        for feature in order:
            for i in range(len(total) * kept[feature]):
                total[i] += gaps[feature, i]
        merits[dropped] = _merit(total, 0, total, worth)
        for feature in order:
            if kept[feature] and dropped < len(gaps) - 1:
                merit = _merit(total, -1, gaps[feature], worth)
                if merit >= merits[dropped]:
                    dropped += 1
                    kept[feature], merits[dropped] = False, merit
                    for i in range(len(total)):
                        total[i] -= gaps[feature, i]
    return kept, merits[: dropped + 1]


@_compiled
def weighted_errors(
    columns: np.ndarray, centroids: np.ndarray, ties: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The weight of the samples that each feature alone gets wrong; centroids is (2, features)."""
    errors = np.empty(len(columns))
    for feature, x in enumerate(columns):
        c0, c1, tie, error = centroids[0, feature], centroids[1, feature], ties[feature], 0.0
        for i in range(len(x)):
            error += weights[i] * ((abs(x[i] - c0) - abs(x[i] - c1) > tie) != y[i])
        errors[feature] = error
    return errors


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz", "nnan"})
def shrunken_gap_sums(
    x: np.ndarray,
    overall: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    ties: np.ndarray,
    deltas: np.ndarray,
) -> np.ndarray:
    """One sample's sum of gaps at each delta. offsets and steps are (2, features)."""
    sums = np.empty(len(deltas))
    for place, delta in enumerate(deltas):
        total = 0.0
        for f in range(len(x)):
            cut0, cut1 = delta * steps[0, f], delta * steps[1, f]
            shrunk0 = offsets[0, f] - min(max(offsets[0, f], -cut0), cut0)
            shrunk1 = offsets[1, f] - min(max(offsets[1, f], -cut1), cut1)
            total += abs(x[f] - overall[f] - shrunk0) - abs(x[f] - overall[f] - shrunk1) - ties[f]
        sums[place] = total
    return sums
