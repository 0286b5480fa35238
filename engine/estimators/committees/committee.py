"""Committees of classifiers, weighted by how well each does on held-out subjects."""

import math

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from engine.estimators.committees.extra_trees import ExtraTrees
from engine.estimators.committees.pairwise import PairwiseClassifier, pairs_of
from engine.estimators.committees.ridge import LeastSquaresSVM, ShrinkageLDA
from engine.estimators.features.random_kernels import VIEWS, RandomKernels
from engine.estimators.features.response_features import ResponseFeatures
from engine.estimators.features.stretches import StretchFeatures
from engine.estimators.sampling import balancing_weights

_TRUST_PER_SUBJECT = 0.1
"""Few subjects leave the members nearly equal, and many let the best one lead."""
_STRETCHES = (("level", 2), ("white_level", 4), ("roughness", 4))
_VOTE_STEEPNESS = 3
CONCLUSIVE_RATIO = 3
"""A call stands if the data are this many times likelier under it than under any other class."""


class Committee(PairwiseClassifier):
    """Averages a linear, a kernel and a tree classifier; for recordings, an LDA for each view."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _make_members(self, X: np.ndarray) -> None:
        if X.ndim == 2:
            self.extractors_: list[BaseEstimator] = []
            self.members_ = [ShrinkageLDA(), LeastSquaresSVM(), ExtraTrees(self.random_state)]
            return
        kernels = [RandomKernels(view, self.random_state) for view in VIEWS]
        stretches = [StretchFeatures(*each) for each in _STRETCHES]
        self.extractors_ = [each.fit(X) for each in (ResponseFeatures(), *kernels, *stretches)]
        self.members_ = [ShrinkageLDA() for _ in self.extractors_]

    def _input(self, place: int, X: np.ndarray) -> np.ndarray:
        return self.extractors_[place].transform(X) if self.extractors_ else X

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        self._make_members(X)
        self.feature_count_ = np.array(
            [sum(e.transform(X[:1]).size for e in self.extractors_) or X[0].size]
        )
        held_out = np.array(
            [member.learn(self._input(n, X), y, groups) for n, member in enumerate(self.members_)]
        )
        first, second = np.array(pairs_of(y.max() + 1)).T
        wanted = (y[:, None] == second) * 1.0 - (y[:, None] == first)
        misses = np.maximum(np.abs(wanted) - wanted * held_out, 0) ** 2
        losses = misses.sum(2) @ balancing_weights(y) / len(y) / y.max()
        self.trust_ = softmax(-_TRUST_PER_SUBJECT * len(np.unique(groups)) * losses)
        return self._vote(held_out)

    def _vote(self, margins: np.ndarray) -> np.ndarray:
        """Bounded, so that one member, far outside what it knows, cannot outvote the rest."""
        vote = np.tensordot(self.trust_, np.tanh(_VOTE_STEEPNESS * margins), 1)
        return np.arctanh(np.clip(vote, -0.9999, 0.9999)) / _VOTE_STEEPNESS

    def margins(self, X: np.ndarray) -> np.ndarray:
        return self._vote(
            np.array([m.margins(self._input(n, X)) for n, m in enumerate(self.members_)])
        )


class AutoCommittee(Committee):
    """A committee that can abstain, and set its threshold for a wanted `sensitivity`."""

    def __init__(self, sensitivity: float | None = None, random_state: int = 0) -> None:
        self.sensitivity = sensitivity
        self.random_state = random_state

    def _calibrate(self, leads: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        super()._calibrate(leads, y, groups)
        self.bonus_ = np.zeros(len(self.classes_))
        if self.sensitivity and len(self.classes_) == 2:
            scores = self.sharpness_ * np.diff(leads)[:, 0]
            patients, subjects = np.sort(scores[y == 1]), len(np.unique(groups[y == 1]))
            # A new patient falls below the k-th lowest of n with a chance of k / (n + 1).
            k = max(math.floor(round((1 - self.sensitivity) * (subjects + 1), 9)), 1)
            cut = patients[max(k * (len(patients) + 1) // (subjects + 1), 1) - 1] - 1e-9
            # Past every control, a higher threshold would only miss patients.
            self.bonus_[1] = -min(cut, max(scores[y == 0].max() + 1e-9, 0))

    def decide(self, evidence: np.ndarray) -> np.ndarray:
        return super().decide(evidence + self.bonus_)

    def is_conclusive(self, evidence: np.ndarray) -> np.ndarray:
        called = np.eye(len(self.classes_), dtype=bool)[(evidence + self.bonus_).argmax(1)]
        lead = evidence[called] - np.where(called, -np.inf, evidence).max(1)
        # With a wanted sensitivity the lab has chosen to act on thin evidence of disease.
        return (lead >= math.log(CONCLUSIVE_RATIO)) | (called[:, -1] & bool(self.sensitivity))

    @property
    def threshold(self) -> float:
        return float(self.probabilities(-self.bonus_[None])[0, -1])


def classify(classifier: BaseEstimator, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Any classifier's labels and scores, and which of them are conclusive, in one pass."""
    conclusive = np.ones(len(X), bool)
    if not isinstance(classifier, PairwiseClassifier):
        return classifier.predict(X), classifier.predict_proba(X), conclusive
    evidence = classifier.evidence(X)
    if isinstance(classifier, AutoCommittee):
        conclusive = classifier.is_conclusive(evidence)
    return classifier.decide(evidence), classifier.probabilities(evidence), conclusive
