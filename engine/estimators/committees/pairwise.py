"""The base of the one-against-one classifiers, and their calibration.

Pairs keep a class that lies between two others, such as a middle grade, from being masked.
"""

from itertools import combinations
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.estimators.base import labelled, validated
from engine.estimators.sampling import balancing_weights

_SHARPNESS_RANGE = (0.01, 200.0)


def pairs_of(classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(classes), 2))


class PairwiseClassifier(ClassifierMixin, BaseEstimator):
    """A classifier with a calibrated margin for each pair of classes.

    A margin is near -1 for the first class of its pair, and near 1 for the second.

    `predict` weighs the classes equally. `predict_proba` is calibrated on held-out subjects, for
    the shares that the classes had in training.
    """

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Returns each sample's margins (samples, pairs), from a fit without its subject."""
        raise NotImplementedError

    def margins(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, self.classes_, labels = labelled(self, X, y)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        self._calibrate(self._leads(self.learn(X, labels, groups)), labels, groups)
        return self

    def _leads(self, margins: np.ndarray) -> np.ndarray:
        """(samples, classes): each class's margin against its closest rival."""
        leads = np.full((len(margins), len(self.classes_)), np.inf)
        for (first, second), margin in zip(pairs_of(len(self.classes_)), margins.T, strict=True):
            leads[:, first] = np.minimum(leads[:, first], -margin)
            leads[:, second] = np.minimum(leads[:, second], margin)
        return leads

    def _calibrate(self, leads: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        """Platt's method with one parameter. His soft targets keep a small study from certainty."""
        classes = len(self.classes_)
        subjects = np.array([len(np.unique(groups[y == c])) for c in range(classes)])
        doubt = 1 / (subjects[y, None] + 2)
        targets = np.where(np.eye(classes)[y], 1 - doubt, doubt / (classes - 1))
        weighted = targets * balancing_weights(y)[:, None]

        def loss(log_sharpness: float) -> float:
            return -float((weighted * log_softmax(np.exp(log_sharpness) * leads, 1)).sum())

        self.sharpness_ = np.exp([minimize_scalar(loss, bounds=np.log(_SHARPNESS_RANGE)).x])
        self.shares_ = np.bincount(y) / len(y)

    def evidence(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes). The difference of two is the log of their likelihood ratio."""
        X = validated(self, X)
        return self.sharpness_ * self._leads(self.margins(X))

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        return softmax(evidence + np.log(self.shares_), 1)

    def decide(self, evidence: np.ndarray) -> np.ndarray:
        return self.classes_[evidence.argmax(1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.probabilities(self.evidence(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.decide(self.evidence(X))

    @property
    def threshold(self) -> float:
        """Of two classes, the probability from which the second is called."""
        return float(self.shares_[-1])
