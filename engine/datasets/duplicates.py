"""Samples that are copies of each other, perhaps rounded, rescaled or with a little noise."""

__lazy_modules__ = ["scipy.spatial"]

from hashlib import sha256

import numpy as np
from scipy.spatial import KDTree

_FEWEST_VALUES = 8
"""Among fewer, two samples can well be alike by chance."""
_NEAR = 0.05
"""As a share of the usual distance between neighbours."""
_DIRECTIONS, _PROBES = 64, 500


def random_projection(flat: np.ndarray, directions: int) -> np.ndarray:
    """Rows of at most that many numbers, with about the same distances between them."""
    if flat.shape[1] <= directions:
        return flat
    return flat @ np.random.default_rng(0).standard_normal((flat.shape[1], directions), np.float32)


def from_baseline(values: np.ndarray) -> np.ndarray:
    """Recordings less their clean-air level, or a table's rows; an empty cell is 0."""
    return np.nan_to_num(values[:, 1:] - values[:, :1] if values.ndim == 3 else values)


def _unit_vectors(values: np.ndarray) -> np.ndarray:
    """Each sample as a short unit vector."""
    values = from_baseline(values)
    size = np.sqrt(np.square(values).mean(tuple(range(values.ndim - 1)), dtype=float))
    flat = (values / np.where(size > 0, size, 1).astype(np.float32)).reshape(len(values), -1)
    flat = random_projection(flat, _DIRECTIONS).astype(float)
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-30)


def _near_pairs(points: np.ndarray, subjects: np.ndarray) -> list[tuple[int, int]]:
    # The usual distance is to the third nearest, in case every sample has a copy or two.
    rank, found = min(len(points) // 12, 2), []
    probes = np.random.default_rng(0).permutation(len(points))[:_PROBES]
    for rows in np.array_split(probes, min(len(probes), 20)):
        squares = np.maximum(2 - 2 * points[rows] @ points.T, 0)
        squares[subjects[rows, None] == subjects] = np.inf
        found.append(np.partition(squares, [0, rank])[:, [0, rank]])
    nearest, usual = np.concatenate(found).T
    limit = _NEAR * np.sqrt(np.quantile(np.nan_to_num(usual, posinf=0), 0.75))
    if len(probes) == len(points) and nearest.min() >= limit**2:
        return []
    # Within so short a reach a tree rules out nearly all pairs.
    apart, near = KDTree(points).query(points, range(1, 9), distance_upper_bound=limit)
    rows, places = np.nonzero(np.isfinite(apart))
    return list(zip(rows.tolist(), near[rows, places].tolist(), strict=True))


def alike_by_chance(values: np.ndarray) -> bool:
    """Whether equal rows are to be expected, as in a table of a few coded answers."""
    if values.ndim != 2 or values.shape[1] > _DIRECTIONS:
        return False
    shares = (np.unique(column, return_counts=True)[1] / len(values) for column in values.T)
    return bool(np.prod([share @ share for share in shares]) * len(values) ** 2 / 2 > 0.1)


def find_duplicates(values: np.ndarray, subjects: list[str]) -> list[tuple[int, int]]:
    """Pairs of near-identical rows of different subjects, each with the earlier first."""
    if not len(values) or alike_by_chance(values):
        return []
    first: dict[bytes, int] = {}
    pairs = [
        (first.setdefault(sha256(sample.tobytes()).digest(), row), row)
        for row, sample in enumerate(values)
    ]
    if values[0].size >= _FEWEST_VALUES:
        rows = np.array(list(first.values()))
        whose = np.unique(subjects, return_inverse=True)[1][rows]
        pairs += rows[np.array(_near_pairs(_unit_vectors(values[rows]), whose), int)].tolist()
    return sorted({(min(a, b), max(a, b)) for a, b in pairs if subjects[a] != subjects[b]})
