"""The nearest centroid under L1 distance, plain and shrunken."""

__lazy_modules__ = ["engine.estimators.centroid.kernels"]

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.estimators.base import TwoClassMixin, features_of
from engine.estimators.centroid.kernels import shrunken_gap_sums
from engine.estimators.centroid.training_set import TrainingSet

DELTAS = np.arange(1, 21) / 2


def distances(values: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """L1 distances to both centroids: (samples, 2)."""
    return np.column_stack([np.abs(values - centroid).sum(1) for centroid in centroids])


def is_positive(apart: np.ndarray, tie: np.ndarray) -> np.ndarray:
    """A tie goes to the first class."""
    return apart[:, 0] - apart[:, 1] > tie


def leads(values: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """How much nearer each sample is to the second centroid, continued beyond the centroids.

    An L1 difference stops growing once a feature has passed its centroid. Without the rest of the
    way, the samples with the strongest evidence would all tie.
    """
    step = centroids[1] - centroids[0]
    reach, whole = np.abs(step), max(np.abs(step).sum(), 1e-300)
    along = (2 * values - centroids.sum(0)) * np.sign(step)
    gaps = along.clip(-reach, reach)
    gap, beyond = gaps.sum(1), (along - gaps) @ reach / whole
    return gap * (1 + np.maximum(np.sign(gap) * beyond, 0) / whole)


class NearestCentroid(TwoClassMixin, ClassifierMixin, BaseEstimator):
    """Assigns each sample to the class whose mean is nearer under L1 distance."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        data = TrainingSet.validated(self, X, y)
        self.classes_, self.tie_ = data.classes, data.ties.sum(keepdims=True)
        self.centroids_ = data.centroids() + data.origin
        return self._fit_scale(X)

    def _fit_scale(self, X: np.ndarray) -> Self:
        self.scale_ = np.abs(leads(self._used(X), self.centroids_)).mean(keepdims=True)
        return self

    def _used(self, X: np.ndarray) -> np.ndarray:
        return features_of(self, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        apart = distances(self._used(X), self.centroids_)
        return self.classes_[is_positive(apart, self.tie_).astype(int)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """It rises with the lead, and is 0.5 on the boundary. It is no probability."""
        if hasattr(self, "scale_"):
            lead = leads(self._used(X), self.centroids_)
            whole = self.scale_ + np.abs(lead)
        else:  # a model of format 1 or 2 keeps its score, d0 / (d0 + d1)
            first, second = distances(self._used(X), self.centroids_).T
            lead, whole = first - second, first + second
        share = np.divide(lead, whole, out=np.zeros(len(lead)), where=whole > 0)
        return np.column_stack([1 - share, 1 + share]) / 2


def _shrinkage(
    counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each class's count and sum, and the sum of all squares: the overall centroid, each
    class's offset from it, and how far one unit of delta shrinks that offset."""
    total = counts.sum()
    means, overall = sums / counts[:, None], sums.sum(0) / total
    within = np.maximum(squares - (means * sums).sum(0), 0) / max(total - 2, 1)
    sd = np.sqrt(within)
    return overall, means - overall, np.sqrt(1 / counts - 1 / total)[:, None] * (sd + np.median(sd))


class ShrunkenCentroid(NearestCentroid):
    """Shrunken centroids (Tibshirani et al., PNAS 99:6567, 2002), with Levner's L1 distance.

    With `delta=None`, leaving each subject out picks among 0.5, 1, ..., 10: the largest of the
    best. `selected_` and `curve_` are as a `Selector`'s.
    """

    def __init__(self, delta: float | None = None) -> None:
        self.delta = delta

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        data = TrainingSet.validated(self, X, y, groups)
        moments = _moments(data.values, data.y)
        overall, offsets, steps = _shrinkage(*moments)
        deltas = DELTAS if self.delta is None else np.array([float(self.delta)])
        merits = self._left_out_merits(data, moments, deltas)
        delta = deltas[np.flatnonzero(merits == merits.max())[-1]]
        with np.errstate(divide="ignore", invalid="ignore"):
            survives_up_to = np.where(
                np.abs(offsets[1]) > data.ties, np.abs(offsets[1]) / steps[1], 0
            )
        ranking = np.argsort(-survives_up_to, kind="stable")
        self.selected_ = kept = ranking[: (survives_up_to > delta).sum()]
        shrunk = offsets - np.clip(offsets, -delta * steps, delta * steps)
        self.classes_, self.tie_ = data.classes, data.ties[kept].sum(keepdims=True)
        self.centroids_ = (data.origin + overall + shrunk)[:, kept]
        sizes = (survives_up_to > deltas[:, None]).sum(1)
        self.curve_ = np.array([sizes, data.balanced_accuracy(merits)])[:, sizes > 0][:, ::-1]
        return self._fit_scale(X)

    @staticmethod
    def _left_out_merits(
        data: TrainingSet, moments: tuple[np.ndarray, ...], deltas: np.ndarray
    ) -> np.ndarray:
        """Taking a subject out of the sums is a refit, median and all."""
        data.check_leave_one_out()
        merits = np.zeros(len(deltas), int)
        for rows in (np.flatnonzero(data.group == g) for g in range(data.group.max() + 1)):
            own = _moments(data.values[rows], data.y[rows])
            rest = _shrinkage(*(whole - part for whole, part in zip(moments, own, strict=True)))
            for row in rows:
                merits += data.worth[row] * (
                    shrunken_gap_sums(data.values[row], *rest, data.ties, deltas) > 0
                )
        return merits

    def _used(self, X: np.ndarray) -> np.ndarray:
        return super()._used(X)[:, self.selected_]


def _moments(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    members = y == np.arange(2)[:, None]
    return members.sum(1), members @ values, np.einsum("ij,ij->j", values, values)
