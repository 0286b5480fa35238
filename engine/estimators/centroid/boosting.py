"""AdaBoost over weighted nearest centroids, on all features or on one for each round."""

__lazy_modules__ = ["engine.estimators.centroid.kernels"]

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.estimators.base import TwoClassMixin, features_of
from engine.estimators.centroid.centroid import distances, is_positive
from engine.estimators.centroid.kernels import weighted_errors
from engine.estimators.centroid.training_set import TrainingSet

_LEAST_ERROR = 1e-10


class BoostedCentroids(TwoClassMixin, ClassifierMixin, BaseEstimator):
    """AdaBoost over nearest centroids on all features.

    It stops at zero training error, at a round that is no better than chance, or at `rounds`.
    """

    def __init__(self, rounds: int = 50) -> None:
        self.rounds = rounds

    def _choose(self, data: TrainingSet, centroids: np.ndarray, weights: np.ndarray) -> slice:
        """The features of one round."""
        return slice(0, len(data.ties))

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        data = TrainingSet.validated(self, X, y)
        weights, tally = np.full(len(data.y), 1 / len(data.y)), np.zeros(len(data.y))
        rounds: list[tuple[int, np.ndarray, float, float]] = []
        for _ in range(self.rounds):
            centroids = data.centroids(weights)
            used = self._choose(data, centroids, weights)
            tie = data.ties[used].sum()
            positive = is_positive(distances(data.values[:, used], centroids[:, used]), tie)
            wrong = positive != data.y
            error = max(weights[wrong].sum(), _LEAST_ERROR)
            helps = error < 0.5 - _LEAST_ERROR
            if helps or not rounds:
                alpha = np.log((1 - error) / error) if helps else 1.0
                rounds.append((used.start, (centroids + data.origin)[:, used], tie, alpha))
                tally += alpha * (2 * positive - 1)
            if not helps or np.array_equal(tally > 0, data.y):
                break
            weights *= np.exp(alpha * wrong)
            weights /= weights.sum()
        self.classes_ = data.classes
        self.starts_, self.centroids_, self.ties_, self.says_ = map(
            np.array, zip(*rounds, strict=True)
        )
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Shares of the weighted votes."""
        values, width = features_of(self, X), self.centroids_.shape[2]
        votes = [
            is_positive(distances(values[:, start : start + width], centroids), tie)
            for start, centroids, tie in zip(self.starts_, self.centroids_, self.ties_, strict=True)
        ]
        share = self.says_ @ votes / self.says_.sum()
        return np.column_stack([1 - share, share]).clip(0, 1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]


class BoostedFeatures(BoostedCentroids):
    """Levner's boosted feature extraction: each round takes the feature of least weighted error."""

    def _choose(self, data: TrainingSet, centroids: np.ndarray, weights: np.ndarray) -> slice:
        best = int(
            weighted_errors(data.columns, centroids, data.ties, data.y, weights).round(12).argmin()
        )
        return slice(best, best + 1)

    @property
    def selected_(self) -> np.ndarray:
        """In the order in which they were first taken."""
        return np.array(list(dict.fromkeys(self.starts_.tolist())))
