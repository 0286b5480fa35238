"""Fitted trees as plain arrays, which a model file can hold and a reader can check."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from device.messages import Message

LEAF = -1


class Tree(NamedTuple):
    """A tree's nodes, one entry each.

    A sample above the threshold goes to `child + 1`, else to `child`.
    """

    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    label: np.ndarray


class Forest:
    """Mixin: an estimator's trees, end to end in one set of arrays."""

    def _keep_trees(self, trees: Sequence[Tree]) -> None:
        sizes = [len(tree.feature) for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        self.feature_, self.threshold_, child, self.label_ = map(
            np.concatenate, zip(*trees, strict=True)
        )
        self.child_ = child + np.repeat(self.roots_, sizes)

    def _votes(self, X: np.ndarray) -> np.ndarray:
        return votes(Tree(self.feature_, self.threshold_, self.child_, self.label_), self.roots_, X)

    def check_trees(self, classes: int) -> None:
        """Raises ValueError unless every walk ends at a known class."""
        nodes = np.arange(len(self.feature_))
        inner = self.feature_ != LEAF
        sound = (
            self.threshold_.shape == self.child_.shape == self.label_.shape == nodes.shape
            and np.isin(self.roots_, nodes).all()
            and (self.feature_ >= LEAF).all()
            and ((self.child_ > nodes) & (self.child_ + 1 < len(nodes)))[inner].all()
            and ((self.label_ >= 0) & (self.label_ < classes)).all()
        )
        if not sound:
            raise ValueError(Message("estimators.unsound_trees"))


def votes(nodes: Tree, roots: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Each tree's class for each sample: (samples, trees)."""
    at = np.tile(roots, (len(X), 1))
    while (walking := np.nonzero(nodes.feature[at] != LEAF))[0].size:
        node = at[walking]
        at[walking] = nodes.child[node] + (
            X[walking[0], nodes.feature[node]] > nodes.threshold[node]
        )
    return nodes.label[at]
