"""Levner's two projections: as many principal components as LDA can take, and Fisher's axis."""

from typing import Self

import numpy as np

from engine.estimators.base import Transformer, TwoClassMixin, features_of
from engine.estimators.centroid.training_set import TrainingSet
from engine.estimators.features.pca import PCA


class FullPCA(PCA):
    """PCA with min(samples, features) - 2 components."""

    def __init__(self) -> None:
        pass

    def _count(self, samples: int, features: int) -> int:
        return max(min(samples, features) - 2, 1)


class FisherDiscriminant(TwoClassMixin, Transformer):
    """Two-class LDA: features -> their position along the discriminant (samples, 1)."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        data = TrainingSet.validated(self, X, y)
        centroids = data.centroids()
        scale = np.where(data.ties > 0, data.values.std(0), 1)
        residuals = (data.values - centroids[data.y]) / scale
        # With nearly as many features as samples the scatter is all but singular, and its
        # thinnest direction is the one that matters: a trace of ridge keeps it.
        scatter = residuals.T @ residuals + 1e-10 * len(data.y) * np.eye(len(scale))
        axis = np.linalg.solve(scatter, (centroids[1] - centroids[0]) / scale) / scale
        self.axis_ = axis[:, None] / (np.linalg.norm(axis) or 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return features_of(self, X) @ self.axis_
