"""The arcsinh transform for long-tailed features."""

from typing import Any, Self

import numpy as np

from engine.estimators.base import Transformer, features_of


class ArcsinhScaler(Transformer):
    """Scales each feature by arcsinh: linear near zero, logarithmic from half its mean size up."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        size = np.abs(features_of(self, X, fitting=True)).mean(0)
        self.knee_ = np.where(size > 0, size / 2, 1).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh(features_of(self, X) / self.knee_)
