"""Extremely randomised trees (Geurts et al., 2006), each grown without some of the subjects."""

from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from engine.estimators.base import as_features
from engine.estimators.committees.pairwise import PairwiseClassifier, pairs_of
from engine.estimators.sampling import balancing_weights
from engine.estimators.trees.forest import LEAF, Forest, Tree

_TREES = 200
_SUBJECTS_SEEN = 0.8
_MOST_SEEN = 4000
"""Samples, for one tree: on a large table the trees see different parts, and stay small."""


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


class ExtraTrees(Forest, PairwiseClassifier):
    """Extra trees whose out-of-bag votes give the held-out margins, so no data is set aside."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        features, rng = as_features(X), np.random.default_rng(self.random_state)
        subject = np.unique(groups, return_inverse=True)[1]
        share = min(_SUBJECTS_SEEN, _MOST_SEEN / len(y))
        state, weights = np.random.RandomState(self.random_state), balancing_weights(y)
        tree, trees = ExtraTreeClassifier(random_state=state), []
        tally = np.zeros((len(y), y.max() + 1), int)
        for _ in range(_TREES):
            turns = rng.permutation(subject.max() + 1)
            seen = (turns < max(share * subject.max(), 1))[subject]
            trees.append(_as_arrays(tree.fit(features, y, weights * seen, check_input=False)))
            tally[~seen, tree.predict(features[~seen], check_input=False)] += 1
        self._keep_trees(trees)
        self.class_sizes_ = np.bincount(y)
        return self._margins(tally)

    def _margins(self, tally: np.ndarray) -> np.ndarray:
        balanced = (tally + 0.5) / self.class_sizes_
        first, second = np.array(pairs_of(len(self.class_sizes_))).T
        return (balanced[:, second] - balanced[:, first]) / balanced.sum(1, keepdims=True)

    def margins(self, X: np.ndarray) -> np.ndarray:
        votes = self._votes(as_features(X))
        return self._margins(
            np.column_stack([(votes == c).sum(1) for c in range(len(self.class_sizes_))])
        )
