"""Classifiers that keep some trees of a `TreePool` and let them vote.

Their X is the pool's votes: `make_pipeline(TreePool(), MSEP())`.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.estimators.base import labelled, validated
from engine.estimators.trees import measures
from engine.estimators.trees.pool import pruning_mask


class PrunedEnsemble(ClassifierMixin, BaseEstimator):
    """A majority vote of the trees that a subclass chooses."""

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray, pruning: np.ndarray | None = None) -> Self:
        """`pruning` marks the samples that the pool did not see."""
        X, self.classes_, labels = labelled(self, X, y)
        judged = pruning_mask(labels, pruning)
        self.kept_ = self._choose((X[judged] == labels[judged, None]).T, labels[judged])
        return self

    def _tally(self, votes: np.ndarray) -> np.ndarray:
        return (votes[:, :, None] == np.arange(len(self.classes_))).sum(1)

    def count_votes(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes)."""
        return self._tally(validated(self, X)[:, self.kept_])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Shares of the votes, which are not calibrated probabilities."""
        return self.count_votes(X) / len(self.kept_)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The whole pool settles a tie, so that the alphabet does not."""
        votes = validated(self, X)
        tally = self._tally(votes[:, self.kept_]) + self._tally(votes) / (votes.shape[1] + 1)
        return self.classes_[tally.argmax(1)]


class Bagging(PrunedEnsemble):
    """The complete ensemble: every tree votes."""

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.arange(len(right))


class MEP(PrunedEnsemble):
    """Margin ensemble pruning.

    It favours trees that are right where the pool is not; ignores margins up to `theta`.
    """

    def __init__(self, keep: int = 11, theta: float = -1.0) -> None:
        self.keep = keep
        self.theta = theta

    def _diseased(self, labels: np.ndarray) -> np.ndarray:
        return np.zeros_like(labels)

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        scores = measures.msep(right, self._diseased(labels), self.theta)
        return measures.best_first(scores)[: self.keep]


class MSEP(MEP):
    """MEP with a bonus for finding the disease, `pos_label`. Of over two classes it is MEP."""

    def __init__(
        self, keep: int = 11, theta: float = -1.0, pos_label: int | str | None = 1
    ) -> None:
        super().__init__(keep, theta)
        self.pos_label = pos_label

    def _diseased(self, labels: np.ndarray) -> np.ndarray:
        if self.pos_label is None or len(self.classes_) != 2:
            return super()._diseased(labels)
        if self.pos_label not in self.classes_.tolist():
            raise ValueError(f"pos_label must be one of the classes {self.classes_.tolist()}")
        return (self.classes_ == self.pos_label)[labels].astype(int)


class UMEP(PrunedEnsemble):
    """Unsupervised margin ensemble pruning: favours trees that are right on low margins."""

    def __init__(self, keep: int = 11) -> None:
        self.keep = keep

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return measures.best_first(measures.umep(right))[: self.keep]


class MDEP(PrunedEnsemble):
    """Margin and diversity ensemble pruning; `alpha` weighs the first against the second."""

    def __init__(self, keep: int = 11, alpha: float = 0.2) -> None:
        self.keep = keep
        self.alpha = alpha

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return measures.best_first(measures.mdep(right, self.alpha))[: self.keep]


class SDAcc(PrunedEnsemble):
    """Greedy selection by simultaneous diversity and accuracy."""

    def __init__(self, keep: int = 11) -> None:
        self.keep = keep

    def _choose(self, right: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return measures.sdacc(right, self.keep)
