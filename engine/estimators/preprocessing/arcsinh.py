"""Taming the long tails of a table's features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from engine.estimators.numerics import as_features


class Soften(TransformerMixin, BaseEstimator):
    """asinh: linear near zero, and a logarithm from half the feature's mean size upward."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        size = np.abs(as_features(X)).mean(0)
        self.knee_ = np.where(size > 0, size / 2, 1).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return np.arcsinh(as_features(X) / self.knee_)
