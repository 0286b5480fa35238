"""Samples that are copies of each other, perhaps rounded, rescaled or with a little noise."""

from hashlib import sha256

import numpy as np

_FEWEST_VALUES = 8
"""Among fewer, two samples can well be alike by chance."""
_NEAR = 0.05
"""As a share of the usual distance to the nearest other subject."""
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

    nearest = np.concatenate([distances(block).min(1) for block in blocks])
    # The upper quartile, in case half of the samples are copies.
    limit = _NEAR**2 * np.quantile(np.nan_to_num(nearest, posinf=0), 0.75)
    return [
        (row, other)
        for row in np.flatnonzero(nearest < limit).tolist()
        for other in np.flatnonzero(distances(slice(row, row + 1))[0] < limit)[:3].tolist()
    ]


def find_twins(values: np.ndarray, subjects: list[str]) -> list[tuple[int, int]]:
    """Pairs of rows of different subjects, each with the earlier first."""
    first: dict[bytes, int] = {}
    pairs = [
        (first.setdefault(sha256(sample.tobytes()).digest(), row), row)
        for row, sample in enumerate(values)
    ]
    if len(values) and values[0].size >= _FEWEST_VALUES:
        pairs += _near_pairs(_directions(values), np.unique(subjects, return_inverse=True)[1])
    return sorted(
        {(min(pair), max(pair)) for pair in pairs if subjects[pair[0]] != subjects[pair[1]]}
    )
