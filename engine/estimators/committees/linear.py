"""The bases of the linear classifiers: one fit for each pair of classes, tuned by subject."""

from collections.abc import Callable

import numpy as np

from engine.estimators.base import as_features
from engine.estimators.committees.pairwise import PairwiseClassifier, pairs_of
from engine.estimators.sampling import balancing_weights, strata

_FOLDS = 4

Arrays = tuple[np.ndarray, np.ndarray]


def fit_pairs(
    fit_pair: Callable[[np.ndarray, np.ndarray, np.ndarray], Arrays],
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
) -> Arrays:
    """Weights (features + 1, pairs), the intercept last; and the held-out margins."""
    X = np.column_stack([X, np.ones(len(X))])
    pairs = [(np.flatnonzero(np.isin(y, pair)), pair[1]) for pair in pairs_of(y.max() + 1)]
    fits = [fit_pair(X[own], y[own] == second, groups[own]) for own, second in pairs]
    weights = np.column_stack([weight for weight, _ in fits])
    margins = X @ weights
    for place, (own, _) in enumerate(pairs):
        margins[own, place] = fits[place][1]
    return weights, margins


def standardisation(X: np.ndarray) -> Arrays:
    """Each feature's mean, and the factor that gives it unit variance; 0 if it is constant."""
    mean, spread = X.mean(0, dtype=float), X.std(0, dtype=float)
    varies = spread > 1e-6 * np.abs(mean)
    return mean, varies / np.where(varies, spread, 1)


class LinearClassifier(PairwiseClassifier):
    """A linear classifier on standardised features. Its state is weights, and holds no sample."""

    _scaling = staticmethod(standardisation)

    def _fit_pair(self, X: np.ndarray, second: np.ndarray, groups: np.ndarray) -> Arrays:
        """The weights, and each sample's held-out margin. The last column of X is ones."""
        raise NotImplementedError

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        features = as_features(X)
        mean, factor = self._scaling(features)
        weights, margins = fit_pairs(self._fit_pair, (features - mean) * factor, y, groups)
        self.weights_ = weights[:-1] * factor[:, None]
        self.offsets_ = weights[-1] - mean @ self.weights_
        return margins

    def margins(self, X: np.ndarray) -> np.ndarray:
        return as_features(X) @ self.weights_ + self.offsets_


class TunedLinearClassifier(LinearClassifier):
    """A linear classifier that picks a model from a path by cross-validation over subjects."""

    def _path(self, X: np.ndarray, second: np.ndarray, count: int | None = None) -> np.ndarray:
        """(models, features + 1), the intercept last: the first `count` or all, simplest first."""
        raise NotImplementedError

    def _loss(self, agreement: np.ndarray) -> np.ndarray:
        """Of margins whose sign is positive where they are right."""
        raise NotImplementedError

    def _fit_pair(self, X: np.ndarray, second: np.ndarray, groups: np.ndarray) -> Arrays:
        subject, stratum = strata(labels := second.astype(int), groups)
        fold = (stratum.argsort(kind="stable").argsort() % _FOLDS)[subject]
        parts = []
        for held in (fold == number for number in np.unique(fold)):
            seen = ~held | ~np.isin(second, second[~held])  # a class's only subject must stay
            parts.append(X[held] @ self._path(X[seen, :-1], second[seen]).T)
        margins = np.vstack(parts)[fold.argsort(kind="stable").argsort()]
        losses = balancing_weights(labels) @ self._loss(margins * (2 * labels - 1)[:, None])
        best = int(losses.round(9).argmin())
        return self._path(X[:, :-1], second, best + 1)[best], margins[:, best]
