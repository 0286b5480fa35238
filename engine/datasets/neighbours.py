"""Each sample's nearest neighbours, and the small sets of samples that stand apart together."""

__lazy_modules__ = ["scipy.sparse", "scipy.sparse.csgraph"]

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.datasets.duplicates import from_baseline, random_projection

MOST_REPLICATES = 12
_REACH = 2 * MOST_REPLICATES
_DIRECTIONS, _PROBES = 128, 500
_TELLING_FOR_ONE, _TELLING_FOR_ALL = 10.0, 3.5
"""Multiples of the usual gap: in one sample's neighbours, and at one rank among all samples'."""
_LEAST_GAP, _LEAST_SHARE = 1.2, 0.3


def components(count: int, links: Sequence[tuple[int, int]] | np.ndarray) -> np.ndarray:
    """A number for each row, shared by those that are linked, in order of appearance."""
    ends = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1]), ends), (count, count))
    return connected_components(graph, directed=False)[1].astype(int)


class Neighbours:
    """The nearest neighbours of a fixed number of probes, so that the work grows linearly."""

    def __init__(self, values: np.ndarray) -> None:
        values = from_baseline(values)
        values = values - values.mean(0)
        spread = np.sqrt(np.square(values).mean(tuple(range(values.ndim - 1))))
        flat = (values / np.where(spread > 0, spread, 1)).reshape(len(values), -1)
        self._points = random_projection(flat, _DIRECTIONS).astype(float)
        self.probes = np.random.default_rng(0).permutation(len(values))[:_PROBES]
        self.nearest, self._apart = self._around(self.probes)

    def _around(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows, nearest first, and the logarithms of their distances."""
        points, reach = self._points, min(_REACH, len(self._points) - 1)
        sizes, nearest, apart = np.square(points).sum(1), [], []
        for block in np.array_split(rows, 1 + len(rows) // 50):
            squares = sizes[block, None] + sizes - 2 * points[block] @ points.T
            squares[np.arange(len(block)), block] = np.inf
            near = np.argpartition(squares, reach - 1)[:, :reach]
            near = np.take_along_axis(near, np.take_along_axis(squares, near, 1).argsort(1), 1)
            nearest.append(near)
            apart.append(np.take_along_axis(squares, near, 1))
        return np.concatenate(nearest), np.log(np.maximum(np.concatenate(apart), 1e-9)) / 2

    def radius(self) -> float | None:
        """The log distance at which a gap parts replicates from the rest; None without a gap."""
        gaps = np.diff(self._apart)
        # Among unrelated samples, the k-th gap times k has one distribution for all k.
        scaled = gaps * np.arange(1, 1 + gaps.shape[1])
        usual, first = np.median(scaled[:, gaps.shape[1] // 2 :]), slice(MOST_REPLICATES - 1)
        rank_tells = np.median(scaled, 0) > _TELLING_FOR_ALL * usual
        telling = (scaled > _TELLING_FOR_ONE * usual) | rank_tells
        widest = (gaps * telling * (gaps > np.log(_LEAST_GAP)))[:, first]
        rows = np.flatnonzero(widest.any(1))
        if usual <= 0 or len(rows) < _LEAST_SHARE * len(gaps):
            return None
        ranks = widest[rows].argmax(1)
        return float(np.median(self._apart[rows, ranks] + 0.6 * gaps[rows, ranks]))

    def sets(self, radius: float) -> np.ndarray:
        """A number for each sample, shared by those that lie so near. It compares all pairs."""
        nearest, apart = self._around(np.arange(len(self._points)))
        rows, places = np.nonzero(apart[:, : MOST_REPLICATES - 1] < radius)
        return components(len(nearest), np.column_stack([rows, nearest[rows, places]]))
