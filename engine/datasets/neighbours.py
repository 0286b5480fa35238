"""Each sample's nearest neighbours, and the small sets of samples that stand apart together."""

from collections.abc import Sequence

import numpy as np

from engine.datasets.twins import changes, shortened

MOST_REPLICATES = 12
_REACH = 2 * MOST_REPLICATES
_DIRECTIONS, _PROBES = 128, 500
_SURPRISE = 7.0
"""Less the logarithm of the chance of a gap that wide among unrelated samples."""
_LEAST_GAP = 1.25


def components(count: int, links: Sequence[tuple[int, int]] | np.ndarray) -> np.ndarray:
    """A number for each row, shared by those that are linked, in order of appearance."""
    from scipy.sparse import coo_array, csgraph  # not needed to open the window

    ends = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1]), ends), (count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(int)


class Neighbours:
    """Found for a fixed number of probes only, so that the work grows no faster than the data."""

    def __init__(self, values: np.ndarray) -> None:
        values = changes(values)
        values = values - values.mean(0)
        spread = np.sqrt(np.square(values).mean(tuple(range(values.ndim - 1))))
        flat = (values / np.where(spread > 0, spread, 1)).reshape(len(values), -1)
        self._points = shortened(flat, _DIRECTIONS).astype(float)
        self.probes = np.random.default_rng(0).permutation(len(values))[:_PROBES]
        self.nearest, self.companions = self._around(self.probes)

    def _around(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows, nearest first; and how many of them lie before a telling gap."""
        points, reach = self._points, min(_REACH, len(self._points) - 1)
        sizes, nearest, apart = np.square(points).sum(1), [], []
        for block in np.array_split(rows, 1 + len(rows) // 50):
            squares = sizes[block, None] + sizes - 2 * points[block] @ points.T
            squares[np.arange(len(block)), block] = np.inf
            near = np.argpartition(squares, reach - 1)[:, :reach]
            near = np.take_along_axis(near, np.take_along_axis(squares, near, 1).argsort(1), 1)
            nearest.append(near)
            apart.append(np.take_along_axis(squares, near, 1))
        gaps = np.diff(np.log(np.maximum(np.concatenate(apart), 1e-9))) / 2
        # Among unrelated samples, the k-th gap times k is exponential with one mean for all k.
        scaled = gaps * np.arange(1, reach)
        usual = np.median(scaled[:, reach // 2 :]) / np.log(2)
        telling = (scaled > _SURPRISE * usual) & (gaps > np.log(_LEAST_GAP)) & (usual > 0)
        widest = (gaps * telling)[:, : MOST_REPLICATES - 1]
        return np.concatenate(nearest), (widest.argmax(1) + 1) * widest.any(1)

    @property
    def share_in_sets(self) -> float:
        return float(np.mean(self.companions > 0))

    def sets(self) -> np.ndarray:
        """A number for each sample, shared by those that stand apart together, from all pairs."""
        nearest, companions = self._around(np.arange(len(self._points)))
        rows, places = np.nonzero(np.arange(nearest.shape[1]) < companions[:, None])
        links = set(zip(rows.tolist(), nearest[rows, places].tolist(), strict=True))
        # A gap that only one side sees counts if that side is the other's nearest.
        mutual = [(a, b) for a, b in links if (b, a) in links or nearest[b, 0] == a]
        return components(len(nearest), mutual)
