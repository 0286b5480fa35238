"""CART with Gini impurity (Breiman et al., 1984), for many small trees on the same wide data.

Each feature is sorted once for all trees, where scikit-learn sorts at every node of each.
"""

import numpy as np
from numba import njit

from engine.estimators.trees.forest import LEAF, Tree

_compiled = njit(cache=True, nogil=True, error_model="numpy")
_TIE = 1e-10


class TreeBuilder:
    """Builds trees on one training set, under any sample weights."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        """X (samples, features) float32; y counts classes from 0."""
        self._columns = np.ascontiguousarray(X.T)
        self._order = np.argsort(self._columns, axis=1, kind="stable").astype(np.int32)
        self._y = y.astype(np.int64)

    def grow(self, weights: np.ndarray, rng: np.random.Generator, max_depth: int = 2**31) -> Tree:
        """A sample of weight 0 is not seen. Among equally good features, one wins at random."""
        features = rng.permutation(len(self._columns))
        order = self._order
        if max_depth > 1 or not weights.all():  # a stump on all samples can share the original
            order = _rows_with_weight(order, weights > 0)
        return Tree(
            *_grow(self._columns, order, self._y, weights.astype(float), features, max_depth)
        )


@_compiled
def _rows_with_weight(order: np.ndarray, used: np.ndarray) -> np.ndarray:
    count = used.sum()
    result = np.empty((len(order), count), np.int32)
    kept = np.empty(count + 1, np.int32)
    for feature in range(len(order)):
        size = 0
        for row in order[feature]:  # without a branch, which would be mispredicted half the time
            kept[size] = row
            size += used[row]
        for i in range(count):
            result[feature, i] = kept[i]
    return result


@_compiled
def _best_split(
    columns: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    features: np.ndarray,
) -> tuple[int, int]:
    """The feature, and the last place in its order that goes left; LEAF where none divides.

    Least Gini impurity is the greatest sum, over both sides, of sum(class weight²) / weight.
    """
    best, best_feature, best_place = -1.0, LEAF, 0
    total, total_squares = totals.sum(), (totals**2).sum()
    left = np.empty_like(totals)
    for feature in features:
        left[:] = 0
        left_weight, left_squares, right_squares = 0.0, 0.0, total_squares
        for place in range(start, stop - 1):
            row = order[feature, place]
            weight, label = weights[row], y[row]
            before = left[label]
            left[label] = before + weight
            left_weight += weight
            left_squares += weight * (2 * before + weight)
            right_squares -= weight * (2 * (totals[label] - before) - weight)
            right_weight = total - left_weight
            purity = left_squares * right_weight + right_squares * left_weight
            if (
                purity > best * left_weight * right_weight
                and right_weight > _TIE * total
                and columns[feature, row] < columns[feature, order[feature, place + 1]]
            ):
                best = purity / (left_weight * right_weight) * (1 + _TIE)
                best_feature, best_place = feature, place
        if best >= total:  # both sides are pure
            break
    return best_feature, best_place


@_compiled
def _partition(order: np.ndarray, start: int, stop: int, goes_left: np.ndarray) -> None:
    """Move the left child's rows to the front in every feature, keeping each side sorted."""
    right = np.empty(stop - start, np.int32)
    for feature in range(len(order)):
        filled, waiting = start, 0
        for place in range(start, stop):
            row = order[feature, place]
            order[feature, filled] = right[waiting] = row
            filled += goes_left[row]
            waiting += 1 - goes_left[row]
        for i in range(waiting):
            order[feature, filled + i] = right[i]


@_compiled
def _grow(
    columns: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    features: np.ndarray,
    max_depth: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    most = 2 * order.shape[1]
    feature, threshold = np.full(most, LEAF, np.int32), np.zeros(most)
    child, label = np.zeros(most, np.int32), np.zeros(most, np.int32)
    totals = np.zeros((most, y.max() + 1))
    for row in order[0]:
        totals[0, y[row]] += weights[row]
    goes_left = np.zeros(len(y), np.int64)
    pending, size = [(0, 0, order.shape[1], 0)], 1
    while pending and np.count_nonzero(totals[0]) > 1:
        node, start, stop, depth = pending.pop()
        best, place = _best_split(columns, order, start, stop, y, weights, totals[node], features)
        if best == LEAF:
            continue
        below, above = columns[best, order[best, place]], columns[best, order[best, place + 1]]
        feature[node], threshold[node], child[node] = best, (np.float64(below) + above) / 2, size
        for i in range(start, stop):
            row = order[best, i]
            goes_left[row] = i <= place
            totals[size + (i > place), y[row]] += weights[row]
        waiting = len(pending)
        for side, first, last in ((size, start, place + 1), (size + 1, place + 1, stop)):
            if depth + 1 < max_depth and np.count_nonzero(totals[side]) > 1:
                pending.append((side, first, last, depth + 1))
        if len(pending) > waiting:
            _partition(order, start, stop, goes_left)
        size += 2
    for node in range(size):
        label[node] = totals[node].argmax()
    return feature[:size], threshold[:size], child[:size], label[:size]
