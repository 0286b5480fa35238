"""The training data of the centroid methods, and their leave-one-subject-out score."""

__lazy_modules__ = ["engine.estimators.centroid.kernels"]

from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from device.errors import UserError
from device.messages import Message
from engine.estimators.base import as_features, labelled
from engine.estimators.centroid.kernels import left_out_gaps

TIE = 1e-11
"""Each gap is lowered by this share of its feature's range, so that rounding breaks no tie."""


class TrainingSet:
    """Features of two classes, with each sample's subject."""

    def __init__(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> None:
        features = as_features(X)
        self.classes, self.y = np.unique(y, return_inverse=True)
        if len(self.classes) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes)} classes"
            )
        self.group = np.unique(
            np.arange(len(y)) if groups is None else groups, return_inverse=True
        )[1]
        # L1 distances ignore a shift, and after this one a constant feature is exactly zero.
        self.origin = features[0].astype(float)
        self.values = features - self.origin
        self.ties = TIE * np.ptp(self.values, axis=0)
        self.counts = np.bincount(self.y)

    @classmethod
    def validated(
        cls,
        estimator: BaseEstimator,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> Self:
        X, classes, labels = labelled(estimator, X, y)
        return cls(X, classes[labels], groups)

    @cached_property
    def columns(self) -> np.ndarray:
        return np.ascontiguousarray(self.values.T)

    def centroids(self, weights: np.ndarray | None = None) -> np.ndarray:
        """(2, features), from the origin."""
        members = (self.y == np.arange(2)[:, None]) * (1.0 if weights is None else weights)
        return members @ self.values / members.sum(1, keepdims=True)

    @cached_property
    def worth(self) -> np.ndarray:
        """What calling each sample positive adds to the merit.

        The merit is balanced accuracy in whole numbers, so that equal scores compare equal.
        """
        return np.where(self.y, self.counts[0], -self.counts[1])

    def balanced_accuracy(self, merit: np.ndarray) -> np.ndarray:
        return 0.5 + merit / (2 * self.counts.prod())

    def check_leave_one_out(self) -> None:
        if min(len(np.unique(self.group[self.y == label])) for label in (0, 1)) < 2:
            raise UserError(Message("estimators.too_few_subjects"))

    def left_out_gaps(self) -> np.ndarray:
        """(features, samples), as `kernels` defines them."""
        self.check_leave_one_out()
        return left_out_gaps(self.columns, self.y, self.group, self.ties)
