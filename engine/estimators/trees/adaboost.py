"""AdaBoost on stumps, by SAMME (Zhu et al., 2009), which for two classes is the original."""

__lazy_modules__ = ["engine.estimators.trees.cart"]

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.estimators.base import as_features, features_of, labelled
from engine.estimators.trees.cart import TreeBuilder
from engine.estimators.trees.forest import Forest, Tree, votes


class AdaBoost(Forest, ClassifierMixin, BaseEstimator):
    """scikit-learn's `AdaBoostClassifier` at its defaults, on features that are sorted once."""

    def __init__(self, rounds: int = 50, random_state: int = 0) -> None:
        self.rounds = rounds
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, pruning: np.ndarray | None = None) -> Self:
        """Samples that `pruning` marks are left out, so that it learns from what a pool does."""
        X, self.classes_, labels = labelled(self, X, y)
        training = slice(None) if pruning is None else ~pruning
        features, labels = as_features(X)[training], labels[training]
        builder, rng = TreeBuilder(features, labels), np.random.default_rng(self.random_state)
        weights = np.full(len(labels), 1 / len(labels))
        stumps: list[Tree] = []
        alphas = []
        for _ in range(self.rounds):
            stump = builder.grow(weights, rng, max_depth=1)
            wrong = votes(stump, np.zeros(1, int), features)[:, 0] != labels
            error = weights[wrong].sum()
            alpha = np.log((1 - error) / error * (len(self.classes_) - 1)) if error else 1.0
            if alpha <= 0 and stumps:  # no better than chance
                break
            stumps.append(stump)
            alphas.append(alpha if alpha > 0 else 1.0)
            if not error or alpha <= 0:
                break
            weights = np.maximum(weights * np.exp(alpha * wrong), np.finfo(float).eps)
            weights /= weights.sum()
        self._keep_trees(stumps)
        self.says_ = np.array(alphas)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Shares of the weighted votes."""
        ballots = self._votes(features_of(self, X))[:, :, None] == np.arange(len(self.classes_))
        return (ballots * self.says_[:, None]).sum(1) / self.says_.sum()

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]
