"""What the estimators share: input checks, and arithmetic that ignores the core count."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 - loads the BLAS that numba calls, so that it is limited too
from sklearn.utils.validation import check_array
from threadpoolctl import ThreadpoolController


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: sums, and so predictions, then do not depend on the core count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def as_signals(X: np.ndarray) -> np.ndarray:
    """X as finite float32 (samples, steps, sensors)."""
    signals = check_array(X, dtype=np.float32, allow_nd=True)
    if signals.ndim != 3:
        raise ValueError(f"expected (samples, steps, sensors), got shape {signals.shape}")
    return signals


def as_features(X: np.ndarray) -> np.ndarray:
    """X as finite float32 (samples, features); signals are flattened."""
    values = check_array(X, dtype=np.float32, allow_nd=True)
    return values.reshape(len(values), -1)
