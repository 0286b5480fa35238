"""Samples that are copies of each other, perhaps rounded, rescaled or with a little noise."""

from hashlib import sha256

import numpy as np

_FEWEST_VALUES = 8
"""Among fewer, two samples can well be alike by chance."""
_NEAR = 0.05
"""As a share of the usual distance between neighbours."""
_DIRECTIONS, _BLOCK = 64, 1024


def _directions(values: np.ndarray) -> np.ndarray:
    """Each sample as a short unit vector. A random projection keeps the distances between them."""
    values = np.nan_to_num(values[:, 1:] - values[:, :1] if values.ndim == 3 else values)
    size = np.sqrt(np.square(values).mean(tuple(range(values.ndim - 1)), dtype=float))
    flat = (values / np.where(size > 0, size, 1).astype(np.float32)).reshape(len(values), -1)
    if flat.shape[1] > _DIRECTIONS:
        flat = flat @ np.random.default_rng(0).standard_normal(
            (flat.shape[1], _DIRECTIONS), np.float32
        )
    return flat / np.maximum(np.linalg.norm(flat.astype(float), axis=1, keepdims=True), 1e-30)


def _near_pairs(points: np.ndarray, subjects: np.ndarray) -> list[tuple[int, int]]:
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(points), _BLOCK)]

    def distances(block: slice) -> np.ndarray:
        squares = np.maximum(2 - 2 * points[block] @ points.T, 0)
        squares[subjects[block, None] == subjects] = np.inf
        return squares

    # The usual distance is to the third nearest, in case every sample has a copy or two.
    rank = min(len(points) // 12, 2)
    nearest, usual = np.concatenate(
        [np.partition(distances(block), [0, rank])[:, [0, rank]] for block in blocks]
    ).T
    limit = _NEAR**2 * np.quantile(np.nan_to_num(usual, posinf=0), 0.75)
    return [
        (row, other)
        for row in np.flatnonzero(nearest < limit).tolist()
        for other in np.flatnonzero(distances(slice(row, row + 1))[0] < limit)[:3].tolist()
    ]


def _alike_by_chance(values: np.ndarray) -> bool:
    """As in a table of a few coded answers."""
    if values.ndim != 2 or values.shape[1] > _DIRECTIONS:
        return False
    shares = (np.unique(column, return_counts=True)[1] / len(values) for column in values.T)
    return bool(np.prod([share @ share for share in shares]) * len(values) ** 2 / 2 > 0.1)


def find_twins(values: np.ndarray, subjects: list[str]) -> list[tuple[int, int]]:
    """Pairs of rows of different subjects, each with the earlier first."""
    if not len(values) or _alike_by_chance(values):
        return []
    first: dict[bytes, int] = {}
    pairs = [
        (first.setdefault(sha256(sample.tobytes()).digest(), row), row)
        for row, sample in enumerate(values)
    ]
    if values[0].size >= _FEWEST_VALUES:
        pairs += _near_pairs(_directions(values), np.unique(subjects, return_inverse=True)[1])
    return sorted(
        {(min(pair), max(pair)) for pair in pairs if subjects[pair[0]] != subjects[pair[1]]}
    )
