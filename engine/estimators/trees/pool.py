"""The pool of CARTs that every pruning measure chooses from."""

__lazy_modules__ = ["engine.estimators.trees.cart"]

from typing import Self

import numpy as np

from engine.estimators.base import Transformer, as_features, features_of, labelled
from engine.estimators.sampling import pruning_part
from engine.estimators.trees.cart import TreeBuilder
from engine.estimators.trees.forest import Forest


def pruning_mask(y: np.ndarray, pruning: np.ndarray | None) -> np.ndarray:
    """Without a mask, one that depends on y alone, so that a pipeline's steps agree on it."""
    if pruning is None:
        return pruning_part(y, np.arange(len(y)), np.random.default_rng(0))
    return np.asarray(pruning, bool)


class TreePool(Forest, Transformer):
    """Grows CARTs, and turns features into their votes: (samples, trees) of class indices.

    Each tree grows on a draw, with replacement, of `draw` times the training part, or of
    `least_per_class` times the number of classes if that is more. As a step of its own, one pool
    serves all the measures that are compared on a split.
    """

    def __init__(
        self, trees: int = 101, draw: float = 0.3, least_per_class: int = 0, random_state: int = 0
    ) -> None:
        self.trees = trees
        self.draw = draw
        self.least_per_class = least_per_class
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, pruning: np.ndarray | None = None) -> Self:
        """`pruning` marks the samples that no tree may see."""
        X, classes, labels = labelled(self, X, y)
        training = ~pruning_mask(labels, pruning)
        builder = TreeBuilder(as_features(X)[training], labels[training])
        rng, size = np.random.default_rng(self.random_state), int(training.sum())
        count = max(round(self.draw * size), self.least_per_class * len(classes), 2)
        draws = rng.integers(size, size=(self.trees, count))
        self._keep_trees([builder.grow(np.bincount(draw, minlength=size), rng) for draw in draws])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._votes(features_of(self, X))
