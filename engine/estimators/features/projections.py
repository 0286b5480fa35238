"""Levner's two projections: as many principal components as LDA can take, and Fisher's axis."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from engine.estimators.centroid.training_set import TrainingSet
from engine.estimators.features.pca import PCA
from engine.estimators.numerics import as_features


class FullPCA(PCA):
    """min(samples, features) - 2 components."""

    def __init__(self) -> None:
        pass

    def _count(self, samples: int, features: int) -> int:
        return max(min(samples, features) - 2, 1)


class FisherAxis(TransformerMixin, BaseEstimator):
    """Two-class LDA: features -> their position along the discriminant (samples, 1)."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        data = TrainingSet(X, y)
        centroids = data.centroids()
        scale = np.where(data.ties > 0, data.values.std(0), 1)
        residuals = (data.values - centroids[data.y]) / scale
        # With nearly as many features as samples the scatter is all but singular, and its
        # thinnest direction is the one that matters: a trace of ridge keeps it.
        scatter = residuals.T @ residuals + 1e-10 * len(y) * np.eye(len(scale))
        axis = np.linalg.solve(scatter, (centroids[1] - centroids[0]) / scale) / scale
        self.axis_ = axis[:, None] / (np.linalg.norm(axis) or 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return as_features(X) @ self.axis_
