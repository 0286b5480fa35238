"""A small panel: strong peaks that matter together, and others for what those leave out."""

from typing import Self

import numpy as np
from scipy.linalg import solve
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from engine.estimators.numerics import as_features, spaced_rows, squared_distances
from engine.estimators.sampling import balancing_weights

_ELIMINATED_SHARE = 0.7
_KERNEL_PENALTY, _LINEAR_PENALTY = 0.1, 3.0
_MOST_KERNEL_SAMPLES = 800
_ONE_UNIT_FROM = 1000


def eliminate(X: np.ndarray, targets: np.ndarray, count: int) -> np.ndarray:
    """Refit a kernel regression, each time without the features that its gradient uses least.

    The survivors are reweighted as in a recursive feature machine (Radhakrishnan et al., Science
    383:1461, 2024). Features keep their own scale, so a strong peak starts ahead of noise.
    """
    kept = np.flatnonzero(np.ptp(X, axis=0) > 0)
    X, weights = (X - X.mean(0)) / max(X.std(), 1e-30), np.ones(len(kept), np.float32)
    while len(kept) > 1:
        scaled = X[:, kept] * np.sqrt(weights)
        distances = squared_distances(scaled, scaled).astype(float)
        kernel = np.exp(-distances / distances.mean())
        duals = solve(kernel + _KERNEL_PENALTY * np.eye(len(X)), targets, assume_a="pos")
        use = np.zeros(len(kept))
        for dual in duals.T:
            pull = kernel * dual
            gradients = (pull - np.diag(pull.sum(1))).astype(np.float32) @ scaled
            use += (gradients**2).mean(0) * (scaled**2).mean(0)
        best = np.argsort(-use, kind="stable")[
            : max(count, int(len(kept) * (0.6 if len(kept) > 100 else 0.85)))
        ]
        kept, weights = (
            kept[best],
            np.sqrt(use[best] / max(use[best].mean(), 1e-300)).astype(np.float32),
        )
        if len(kept) <= count or not weights.any():
            break
    return kept[:count]


def complete(
    X: np.ndarray, targets: np.ndarray, weights: np.ndarray, first: np.ndarray, count: int
) -> np.ndarray:
    """Forward selection for ridge regression, after `first`. Square roots favour faint peaks."""
    root = np.sqrt(weights)[:, None].astype(np.float32)
    X = np.sign(X) * np.sqrt(np.abs(X))
    X = root * (X - np.average(X, 0, weights).astype(np.float32))
    X /= max(X.std(), 1e-30)
    residuals = (root * (targets - np.average(targets, 0, weights))).astype(np.float32)
    chosen: list[int] = []
    sizes, directions = (X**2).sum(0) + _LINEAR_PENALTY * len(X), np.zeros((len(X), 0), np.float32)
    while len(chosen) < count:
        gains = ((X.T @ residuals) ** 2).sum(1) / sizes
        gains[chosen] = -1
        chosen.append(best := first[len(chosen)] if len(chosen) < len(first) else gains.argmax())
        direction = (X[:, best] - directions @ (directions.T @ X[:, best])) / np.sqrt(sizes[best])
        residuals -= np.outer(direction, X[:, best] @ residuals / np.sqrt(sizes[best]))
        sizes, directions = sizes - (direction @ X) ** 2, np.column_stack([directions, direction])
    return np.array(chosen)


class Panel(TransformerMixin, BaseEstimator):
    """`selected_` lists at most `panel_size` features, the most important first."""

    def __init__(self, panel_size: int = 20) -> None:
        self.panel_size = panel_size

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        features, labels = as_features(X), np.unique(y, return_inverse=True)[1]
        count = min(self.panel_size, features.shape[1])
        members = np.eye(labels.max() + 1)[labels][:, int(labels.max() == 1) :]
        rows = spaced_rows(len(X), _MOST_KERNEL_SAMPLES)
        targets = members[rows] - members[rows].mean(0)
        first = eliminate(features[rows], targets, round(_ELIMINATED_SHARE * count))
        self.selected_ = complete(features, members, balancing_weights(labels), first, count)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return as_features(X)[:, self.selected_]


class TablePanel(Panel):
    """The columns of a table have units of their own, unless they are as many as a spectrum's."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if X.shape[1] < _ONE_UNIT_FROM:
            spread = X.std(0, dtype=float)
            X = (X - X.mean(0, dtype=float)) / np.where(spread > 0, spread, 1)
        return super().fit(X, y)
