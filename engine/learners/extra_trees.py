"""Extremely randomised trees (Geurts et al., 2006), each grown without some of the subjects."""

from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from engine.ensembles.forest import LEAF, Forest, Tree
from engine.learners.pairwise import Pairwise, balancing_weights, pairs_of
from engine.numerics import as_features

_TREES = 200
_SUBJECTS_SEEN = 0.8


def _as_arrays(fitted: Any) -> Tree:
    """With each node's children side by side, as `Forest` keeps them."""
    nodes = fitted.tree_
    inner = nodes.children_left >= 0
    order = np.r_[0, np.column_stack([nodes.children_left, nodes.children_right])[inner].ravel()]
    return Tree(
        np.where(inner, nodes.feature, LEAF)[order].astype(np.int32),
        nodes.threshold[order],
        (2 * inner.cumsum() - 1)[order].astype(np.int32),
        nodes.value[:, 0].argmax(1)[order].astype(np.int32),
    )


class ExtraTrees(Forest, Pairwise):
    """The trees that did not see a subject give its held-out margins, so no data is set aside."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        features, rng = np.asfortranarray(as_features(X)), np.random.default_rng(self.random_state)
        subject = np.unique(groups, return_inverse=True)[1]
        turns = rng.permuted(np.tile(np.arange(subject.max() + 1), (_TREES, 1)), axis=1)
        seen = (turns < max(_SUBJECTS_SEEN * subject.max(), 1))[:, subject]
        state, weights = np.random.RandomState(self.random_state), balancing_weights(y)
        tree = ExtraTreeClassifier(random_state=state)
        self._keep_trees(
            [_as_arrays(tree.fit(features, y, weights * rows, check_input=False)) for rows in seen]
        )
        self.class_sizes_ = np.bincount(y)
        return self._margins(self._votes(features), ~seen.T)

    def _margins(self, votes: np.ndarray, counted: np.ndarray | bool) -> np.ndarray:
        classes = len(self.class_sizes_)
        tally = np.column_stack([((votes == c) & counted).sum(1) for c in range(classes)])
        balanced = (tally + 0.5) / self.class_sizes_
        first, second = np.array(pairs_of(classes)).T
        return (balanced[:, second] - balanced[:, first]) / balanced.sum(1, keepdims=True)

    def margins(self, X: np.ndarray) -> np.ndarray:
        return self._margins(self._votes(as_features(X)), True)
