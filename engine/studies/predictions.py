"""A method's held-out predictions, and their rates: pooled, by split, and with intervals."""

__lazy_modules__ = ["scipy.sparse"]

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from engine.estimators.sampling import balancing_weights
from engine.studies.intervals import interval, jackknife_variance, lack_of_skill
from engine.studies.metrics import RATES, Estimate

_JACKKNIFE_PARTS = 300
Rates = dict[str, np.ndarray]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One method's held-out predictions, a row for each split and sample."""

    split: np.ndarray
    row: np.ndarray
    """The sample's place in the dataset."""
    group: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    """(rows, classes)."""

    @property
    def class_count(self) -> int:
        return self.scores.shape[1]

    @property
    def subject_count(self) -> int:
        return len(np.unique(self.group))

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(balancing_weights(self.truth) * (self.truth == self.predicted)))

    def only(self, kept: np.ndarray) -> Predictions:
        return Predictions(*(getattr(self, field.name)[kept] for field in fields(self)))

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts, truth by predicted."""
        k = self.class_count
        return np.bincount(self.truth * k + self.predicted, minlength=k * k).reshape(k, k)

    def roc(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates of one class against the rest."""
        level = np.unique(-self.scores[:, label], return_inverse=True)[1]
        false, true = (
            np.r_[0, np.bincount(level, members).cumsum()]
            for members in (self.truth != label, self.truth == label)
        )
        return _ratio(false, false[-1]), _ratio(true, true[-1])

    def _auc(self, weights: np.ndarray, member: np.ndarray, label: int) -> np.ndarray:
        level = np.unique(self.scores[:, label], return_inverse=True)[1]
        shape = (int(level.max()) + 1, weights.shape[1])
        sides = [
            csr_array((np.ones(rows.sum()), (level[rows], member[rows])), shape)
            for rows in (self.truth == label, self.truth != label)
        ]
        areas = []
        blocks = min(1 + len(weights) * shape[0] // 500_000, len(weights))  # bounds the memory
        for block in np.array_split(weights, blocks):
            positive, negative = (side @ block.T for side in sides)  # (levels, weightings)
            beaten = negative.cumsum(0) - negative / 2
            areas.append(_ratio((positive * beaten).sum(0), positive.sum(0) * negative.sum(0)))
        return np.concatenate(areas)

    def _class_rates(self, weights: np.ndarray, member: np.ndarray, label: int) -> Rates:
        cell = 2 * (self.truth == label) + (self.predicted == label)
        counts = np.bincount(4 * member + cell, minlength=4 * weights.shape[1]).reshape(-1, 4)
        tn, fp, fn, tp = (weights @ counts).T
        sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
        return {
            "accuracy": _ratio(tp + tn, tp + fn + fp + tn),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": _ratio(tp, tp + fp),
            "npv": _ratio(tn, tn + fn),
            "auc": self._auc(weights, member, label),
        }

    def _rates(self, weights: np.ndarray, member: np.ndarray) -> dict[int | None, Rates]:
        """Each class against the rest, and under None the overall rates.

        `member` puts each prediction in a split or subject; `weights` is (weightings, members).
        """
        each: dict[int | None, Rates] = {
            label: self._class_rates(weights, member, label) for label in range(self.class_count)
        }
        if self.class_count == 2:
            return each | {None: each[1]}
        tested = [each[label] for label in np.unique(self.truth).tolist()]
        means = {name: np.mean([rates[name] for rates in tested], axis=0) for name in RATES}
        right, total = np.bincount(member, self.truth == self.predicted), np.bincount(member)
        means["accuracy"] = _ratio(weights @ right, weights @ total)
        means["balanced_accuracy"] = means["sensitivity"] * (1 if len(tested) > 1 else np.nan)
        return each | {None: means}

    def pooled_rates(self) -> dict[str, float]:
        rates = self._rates(np.ones((1, 1)), np.zeros(len(self.truth), int))[None]
        return {name: float(rate[0]) for name, rate in rates.items()}

    @cached_property
    def jackknife(self) -> dict[int | None, Rates]:
        """Each rate of all subjects, and then without each one in turn, or each part of many."""
        part = np.unique(self.group, return_inverse=True)[1]
        if part.max() >= _JACKKNIFE_PARTS:
            # Dealt in turn, sorted samples would give like parts, and too narrow intervals.
            part = np.random.default_rng(0).permutation(part.max() + 1)[part] % _JACKKNIFE_PARTS
        count = part.max() + 1
        return self._rates(np.vstack([np.ones(count), 1 - np.eye(count)]), part)

    @cached_property
    def shared_training(self) -> float:
        """How much the splits' shared training widens an interval: 0 with one split.

        There, nobody who is tested is ever trained on.
        """
        skill = self.jackknife[None]["balanced_accuracy"][0]
        return lack_of_skill(skill, self.class_count) * bool(np.ptp(self.split))

    def estimates(self, intervals: bool = True) -> dict[int | None, dict[str, Estimate]]:
        """For each class against the rest, and under None overall.

        Overall is the positive class of two, or else the mean over the classes that were tested.
        """
        if not len(self.truth):
            return {None: dict.fromkeys(RATES, Estimate(np.nan, np.nan, np.nan, np.nan))}
        splits, split = np.unique(self.split, return_inverse=True)
        by_split = self._rates(np.eye(len(splits)), split)

        def estimate(label: int | None, name: str) -> Estimate:
            rates, each = self.jackknife[label][name], by_split[label][name]
            value, ends = float(rates[0]), (np.nan, np.nan)
            if intervals and not np.isnan(value):
                variance = jackknife_variance(rates[1:])
                subjects = self.effective_subjects(name, label)
                ends = interval(name, value, variance, subjects, self.shared_training)
            spread = float(np.nanstd(each, ddof=1)) if np.isfinite(each).sum() > 1 else np.nan
            return Estimate(value, spread, *ends, int(np.isnan(each).sum()))

        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NaN stays NaN
            return {label: {name: estimate(label, name) for name in RATES} for label in by_split}

    def effective_subjects(self, name: str, label: int | None = None) -> float:
        """Kish's, for a rate that is the mean of shares among these parts of the predictions."""
        tested = [1] if self.class_count == 2 else np.unique(self.truth).tolist()
        labels = tested if label is None else [label]
        if name == "balanced_accuracy" and len(labels) > 1:
            name = "sensitivity"
        column = self.predicted if name in ("ppv", "npv") else self.truth
        sides = {"sensitivity": [True], "ppv": [True], "specificity": [False], "npv": [False]}
        parts = [(column == c) == side for c in labels for side in sides.get(name, [True, False])]
        if name == "accuracy":
            parts = [np.ones(len(self.truth), bool)]
        squares = [np.sum((np.bincount(self.group[part]) / part.sum()) ** 2) for part in parts]
        return float(len(parts) ** 2 / sum(squares))


def ranking(methods: Mapping[str, Predictions]) -> list[str]:
    """The methods by balanced accuracy, best first."""
    return sorted(methods, key=lambda method: -round(methods[method].balanced_accuracy, 9))
