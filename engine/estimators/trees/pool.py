"""The pool of CARTs that every pruning measure chooses from."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from engine.estimators.numerics import as_features
from engine.estimators.sampling import pruning_part
from engine.estimators.trees.forest import Forest


def pruning_mask(y: np.ndarray, pruning: np.ndarray | None) -> np.ndarray:
    """Without a mask, one that depends on y alone, so that a pipeline's steps agree on it."""
    if pruning is None:
        return pruning_part(y, np.arange(len(y)), np.random.default_rng(0))
    return np.asarray(pruning, bool)


class TreePool(Forest, TransformerMixin, BaseEstimator):
    """Features -> each tree's vote (samples, trees), as an index into the sorted classes.

    Each tree grows on a draw, with replacement, of `draw` times the training part. As a step of
    its own, one pool serves all the measures that are compared on a split.
    """

    def __init__(self, trees: int = 101, draw: float = 0.3, random_state: int = 0) -> None:
        self.trees = trees
        self.draw = draw
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, pruning: np.ndarray | None = None) -> Self:
        """`pruning` marks the samples that no tree may see."""
        from engine.estimators.trees.cart import Grower  # numba is not needed to vote

        labels = np.unique(y, return_inverse=True)[1]
        training = ~pruning_mask(labels, pruning)
        grower = Grower(as_features(X)[training], labels[training])
        rng, size = np.random.default_rng(self.random_state), int(training.sum())
        draws = rng.integers(size, size=(self.trees, max(round(self.draw * size), 2)))
        self._keep_trees([grower.grow(np.bincount(draw, minlength=size), rng) for draw in draws])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self._votes(as_features(X))
