"""Selects a small panel of features: by recursive elimination, then by forward selection."""

from typing import Self

import numpy as np
from scipy.linalg import solve

from engine.estimators.base import Transformer, as_features, features_of, labelled
from engine.estimators.numerics import spaced_rows, squared_distances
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


class PanelSelector(Transformer):
    """Keeps at most `panel_size` features. `selected_` lists them, the most important first."""

    def __init__(self, panel_size: int = 20) -> None:
        self.panel_size = panel_size

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return X

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, _, labels = labelled(self, X, y)
        features = self._scaled(as_features(X))
        count = min(self.panel_size, features.shape[1])
        members = np.eye(labels.max() + 1)[labels][:, int(labels.max() == 1) :]
        rows = spaced_rows(len(X), _MOST_KERNEL_SAMPLES)
        targets = members[rows] - members[rows].mean(0)
        first = eliminate(features[rows], targets, round(_ELIMINATED_SHARE * count))
        self.selected_ = complete(features, members, balancing_weights(labels), first, count)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return features_of(self, X)[:, self.selected_]


class TablePanelSelector(PanelSelector):
    """A panel of a table, whose columns have units of their own unless they are very many."""

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        if X.shape[1] >= _ONE_UNIT_FROM:
            return X
        spread = X.std(0, dtype=float)
        return as_features((X - X.mean(0, dtype=float)) / np.where(spread > 0, spread, 1))
