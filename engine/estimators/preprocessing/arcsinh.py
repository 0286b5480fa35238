"""The arcsinh transform for long-tailed features."""

from typing import Any, Self

import numpy as np

from engine.estimators.base import Transformer, features_of
from engine.estimators.preprocessing.drift import has_both_signs


class ArcsinhScaler(Transformer):
    """Scales each feature by arcsinh: linear near zero, logarithmic from half its mean size up.

    under_drift : A feature of one sign is logarithmic from a twentieth up, so that what is left of
        a sensor's gain moves its weak and its strong responses alike.
    """

    def __init__(self, under_drift: bool = False) -> None:
        self.under_drift = under_drift

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X = features_of(self, X, fitting=True)
        size, share = np.abs(X).mean(0), np.where(self.under_drift & ~has_both_signs(X), 0.05, 0.5)
        self.knee_ = np.where(size > 0, size * share, 1).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh(features_of(self, X) / self.knee_)
