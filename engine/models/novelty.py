"""Novelty detection by the Mahalanobis distance under probabilistic PCA.

Limits come from training subjects that the components were not fitted on.
"""

from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import nnls
from scipy.special import chdtri
from sklearn.base import BaseEstimator

from engine.estimators.numerics import spaced_rows

_MOST_FEATURES, _MOST_FITTED, _MOST_COMPONENTS = 1000, 500, 30
_FOLDS = 5
_FARTHEST = 10
"""In standard deviations: one wild feature must not stretch the limits for all."""
_RIDGE = 0.003
_FEWEST_OF_A_CLASS = 12
_QUANTILE = 0.98
_LEAST_SHIFT, _FALSE_ALARMS = 0.15, 1e-4


class ProbabilisticPCA(BaseEstimator):
    """A Gaussian over arcsinh-scaled features. It keeps a mean and components, and no sample."""

    def fit(self, X: np.ndarray) -> Self:
        self.columns_ = spaced_rows(X.shape[1], _MOST_FEATURES)
        rows = spaced_rows(len(X), _MOST_FITTED)
        values = np.ma.masked_invalid(X[np.ix_(rows, self.columns_)].astype(float))
        size = np.ma.filled(np.abs(values).mean(0), 0)
        self.knee_ = np.where(size > 0, size / 2, 1)
        scaled = np.ma.arcsinh(values / self.knee_)  # long tails, as concentrations have
        self.mean_, spread = scaled.mean(0).filled(0), scaled.std(0).filled(0)
        self.factor_ = (spread > 1e-6) / np.maximum(spread, 1e-6)
        scores = ((scaled - self.mean_) * self.factor_).filled(0) / np.sqrt(len(values))
        wide = len(scores) < scores.shape[1]
        variances, axes = eigh(scores @ scores.T if wide else scores.T @ scores, driver="evd")
        count = min(_MOST_COMPONENTS, len(scores) // 4, int(np.sum(variances > 1e-9)))
        left, kept = slice(len(variances) - count), slice(len(variances) - count, None)
        rest = variances[left].sum() / max(int(np.sum(self.factor_ > 0)) - count, 1)
        axes = scores.T @ axes[:, kept] / np.sqrt(variances[kept]) if wide else axes[:, kept]
        self.axes_ = axes.astype(np.float32)
        self.gains_ = 1 / np.sqrt(np.r_[variances[kept], max(rest, 0)] + _RIDGE)
        return self

    def whitened(self, X: np.ndarray) -> np.ndarray:
        """Still along the features, so that the folds' vectors can be pooled."""
        scores = (np.arcsinh(X[:, self.columns_] / self.knee_) - self.mean_) * self.factor_
        scores = np.nan_to_num(scores).clip(-_FARTHEST, _FARTHEST)
        along = scores @ self.axes_ * (self.gains_[:-1] - self.gains_[-1])
        return scores * self.gains_[-1] + along @ self.axes_.T


class NoveltyDetector(BaseEstimator):
    """Calls a sample novel if it is far from all the data, or from each class on its own."""

    def _fit_members(self, X: np.ndarray, y: np.ndarray, by_class: bool) -> Self:
        parts = [X[y == label] for label in np.unique(y)] if by_class else []
        self.members_ = [ProbabilisticPCA().fit(part) for part in (X, *parts)]
        return self

    def _distances(self, X: np.ndarray) -> np.ndarray:
        """Squared, (samples, 2): from all, and from the nearest class."""
        whole, *classes = (np.square(member.whitened(X)).sum(1) for member in self.members_)
        return np.column_stack([whole, np.min(classes or [0 * whole], axis=0)])

    def fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, in_use: np.ndarray | None = None
    ) -> Self:
        """`in_use` marks the samples of the instrument that it is for, if not all are."""
        in_use = np.ones(len(X), bool) if in_use is None else in_use
        rng, subject = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
        fewest = min(len(np.unique(subject[y == label])) for label in np.unique(y))
        subjects = len(np.unique(subject[in_use]))
        # The means of a new instrument's classes rest on its few subjects, and share their error.
        behind_means = fewest if in_use.all() else min(fewest, subjects / 2)
        self.sizes_ = np.array([behind_means, len(X) / (subject.max() + 1)])
        rows = rng.permutation(len(X))[: _FOLDS * _MOST_FITTED]
        X, y, fold = X[rows], y[rows], rng.permutation(subject.max() + 1)[subject[rows]] % _FOLDS
        by_class, vectors, distances = fewest >= _FEWEST_OF_A_CLASS, [], []
        in_use = in_use[rows][np.argsort(fold, kind="stable")]
        for held in (fold == number for number in np.unique(fold)):
            self._fit_members(X[~held], y[~held], by_class)
            vectors.append(self.members_[0].whitened(X[held][: _MOST_FITTED // _FOLDS]))
            distances.append(self._distances(X[held]))
        self._fit_members(X, y, by_class)
        held_out, few = np.concatenate(distances), np.concatenate(vectors)
        # Few subjects show little of the tail. The distance from all is only a backstop.
        slack = (1 + 5 / subjects) * np.array([1.5 if by_class else 1, 1])
        parts = [part for part in (held_out, held_out[in_use]) if len(part)]
        tail = np.max([np.quantile(p, _QUANTILE, axis=0, method="higher") for p in parts], axis=0)
        self.limits_ = np.maximum(slack * tail, 2 * np.median(held_out, axis=0))
        self.usual_ = np.array([max(held_out[:, 0].mean(), 1e-12)])
        spread = np.square(few).sum() ** 2 / max(np.square(few @ few.T).sum(), 1e-300)
        self.dimensions_ = np.array([max(spread, 1)])
        whitened = self.members_[0].whitened(X)
        self.means_ = np.array([whitened[y == label].mean(0) for label in np.unique(y)])
        return self

    def is_novel(self, X: np.ndarray) -> np.ndarray:
        return (self._distances(X) > self.limits_).any(1)

    def shift(self, X: np.ndarray) -> float:
        """How far their mean lies from every mix of the classes, as a multiple of the limit."""
        mean, weight = self.members_[0].whitened(X).mean(0), 1e3 * np.sqrt(self.usual_)
        # The last row holds the shares to a sum of 1.
        system = np.vstack([self.means_.T, np.repeat(weight, len(self.means_))])
        apart = nnls(system, np.r_[mean, weight])[1] ** 2 / self.usual_[0]
        (trained, replicates), (dimensions,) = self.sizes_, self.dimensions_
        by_chance = (replicates / len(X) + 1 / trained) * chdtri(dimensions, _FALSE_ALARMS)
        return float(apart / max(_LEAST_SHIFT, by_chance / dimensions))
