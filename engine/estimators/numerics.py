"""Array arithmetic that the estimators share, and its limit to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 - loads the BLAS that numba calls, so that it is limited too
from threadpoolctl import ThreadpoolController


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: sums, and so predictions, then do not depend on the core count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def resampled(signals: np.ndarray, points: int) -> np.ndarray:
    """(samples, steps, sensors) on that many points: averaged down, or interpolated up."""
    steps = signals.shape[1]
    if steps >= points:
        edges = np.linspace(0, steps, points + 1).astype(int)
        return (
            np.add.reduceat(signals, edges[:-1], axis=1)
            / np.diff(edges).astype(np.float32)[:, None]
        )
    places = np.linspace(0, steps - 1, points, dtype=np.float32)
    before = places.astype(int)
    share = (places % 1)[:, None]
    return (1 - share) * signals[:, before] + share * signals[:, np.minimum(before + 1, steps - 1)]


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between the rows of two matrices."""
    return np.maximum((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T, 0)


def spaced_rows(count: int, most: int) -> np.ndarray:
    """All rows, or `most` evenly spaced ones."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
