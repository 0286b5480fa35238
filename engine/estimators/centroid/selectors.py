"""Feature selection for the L1 nearest centroid, by its exact leave-one-subject-out score.

After fitting, `selected_` lists the features, most important first, and `curve_` holds panel
sizes with their inner balanced accuracy: (2, points).
"""

__lazy_modules__ = ["engine.estimators.centroid.kernels"]

from typing import Self

import numpy as np

from engine.estimators.base import Transformer, TwoClassMixin, features_of
from engine.estimators.centroid.kernels import drop_features, merits_with_each
from engine.estimators.centroid.statistics import (
    ks_statistic,
    most_relevant_first,
    p_statistic,
    t_statistic,
)
from engine.estimators.centroid.training_set import TrainingSet

_CURVE_POINTS = 200


class Selector(TwoClassMixin, Transformer):
    """Keeps the features that a subclass selects."""

    def _select(self, data: TrainingSet, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features, and the merit of each panel size that was tried, from 1 up; NaN if not."""
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Samples of one group are left out together."""
        data = TrainingSet.validated(self, X, y, groups)
        self.selected_, merits = self._select(data, data.left_out_gaps())
        sizes = np.union1d(np.geomspace(1, len(merits), _CURVE_POINTS).round(), len(self.selected_))
        sizes = sizes[~np.isnan(merits[sizes.astype(int) - 1])].astype(int)
        self.curve_ = np.array([sizes, data.balanced_accuracy(merits[sizes - 1])])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return features_of(self, X)[:, self.selected_]


class FilterSelector(Selector):
    """Keeps the shortest prefix of a ranking that has the best inner score."""

    def _statistic(self, data: TrainingSet) -> np.ndarray:
        raise NotImplementedError

    def _select(self, data: TrainingSet, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ranking = most_relevant_first(self._statistic(data))
        totals = gaps[ranking]
        merits = np.einsum("fs,s->f", np.cumsum(totals, 0, out=totals) > 0, data.worth)
        return ranking[: merits.argmax() + 1], merits


class PTest(FilterSelector):
    """Ranks by the difference of means over the sum of standard deviations."""

    _statistic = staticmethod(p_statistic)


class TTest(FilterSelector):
    """Ranks by Student's t."""

    _statistic = staticmethod(t_statistic)


class KSTest(FilterSelector):
    """Ranks by the Kolmogorov-Smirnov statistic."""

    _statistic = staticmethod(ks_statistic)


class ForwardSelection(Selector):
    """SFS: add the best feature, the earliest among equals, until the score stops rising."""

    def _select(self, data: TrainingSet, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen: list[int] = []
        merits: list[int] = []
        while len(chosen) < len(gaps):
            candidates = merits_with_each(gaps, gaps[chosen].sum(0), data.worth)
            candidates[chosen] = np.iinfo(candidates.dtype).min
            merits.append(candidates.max())
            if chosen and merits[-1] <= merits[-2]:
                break
            chosen.append(int(candidates.argmax()))
        return np.array(chosen), np.array(merits)


class BackwardSelection(Selector):
    """Levner's SBS: from least to most relevant by KS, drop each feature that is not missed."""

    def _select(self, data: TrainingSet, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ranking = most_relevant_first(ks_statistic(data))
        kept, merits = drop_features(gaps, ranking[::-1].copy(), data.worth)
        return ranking[kept[ranking]], np.r_[np.full(kept.sum() - 1, np.nan), merits[::-1]]
