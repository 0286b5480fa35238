"""Figures from predictions: pooled, their spread over splits, and intervals over subjects."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

RATES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "auc": "AUC",
}
RESAMPLES = 1000
Rates = dict[str, np.ndarray]


@dataclass(frozen=True)
class Estimate:
    """NaN is undefined."""

    value: float
    spread: float
    """The standard deviation over splits. Splits overlap, so it is no standard error."""
    low: float
    high: float

    def describe(self, rate: str) -> str:
        """'94.2% (88.0–98.1)'."""
        if np.isnan(self.value):
            return "undefined"
        low, high = (rate_text(rate, end).rstrip("%") for end in (self.low, self.high))
        return f"{rate_text(rate, self.value)} ({low}–{high})"


def rate_text(rate: str, value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3f}" if rate == "auc" else f"{value:.1%}"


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

    def _auc(self, weights: np.ndarray, label: int) -> np.ndarray:
        order = np.argsort(self.scores[:, label], kind="stable")
        starts = np.unique(self.scores[order, label], return_index=True)[1]
        ordered = weights[:, order]
        positive = np.add.reduceat(ordered * (self.truth[order] == label), starts, axis=1)
        negative = np.add.reduceat(ordered, starts, axis=1) - positive
        beaten = negative.cumsum(1) - negative / 2
        return _ratio((positive * beaten).sum(1), positive.sum(1) * negative.sum(1))

    def class_rates(self, weights: np.ndarray, label: int) -> Rates:
        """One class against the rest, for each weighting (weightings, rows) of the predictions."""
        real, called = self.truth == label, self.predicted == label
        cells = np.stack([real & called, real & ~called, ~real & called, ~real & ~called], axis=1)
        tp, fn, fp, tn = (weights @ cells).T
        sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
        return {
            "accuracy": _ratio(tp + tn, tp + fn + fp + tn),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": _ratio(tp, tp + fp),
            "npv": _ratio(tn, tn + fn),
            "auc": self._auc(weights, label),
        }

    def rates(self, weights: np.ndarray | None = None, label: int | None = None) -> Rates:
        """Of `label`, or else of the positive class, or else the mean over the tested classes."""
        weights = np.ones((1, len(self.truth))) if weights is None else weights
        if label is not None or self.class_count == 2:
            return self.class_rates(weights, 1 if label is None else label)
        each = [self.class_rates(weights, tested) for tested in np.unique(self.truth)]
        means = {name: np.mean([rates[name] for rates in each], axis=0) for name in RATES}
        accuracy = _ratio(weights @ (self.truth == self.predicted), weights.sum(1))
        return means | {"accuracy": accuracy, "balanced_accuracy": means["sensitivity"]}

    def _in_blocks(self, weights: np.ndarray, member: np.ndarray, label: int | None) -> Rates:
        """Rates under weights of splits or subjects, a block at a time to bound the memory."""
        blocks = np.array_split(
            weights, min(1 + len(weights) * len(member) // 200_000, len(weights))
        )
        parts = [self.rates(block[:, member], label) for block in blocks]
        return {name: np.concatenate([part[name] for part in parts]) for name in RATES}

    def estimates(self, label: int | None = None) -> dict[str, Estimate]:
        splits, split = np.unique(self.split, return_inverse=True)
        groups, group = np.unique(self.group, return_inverse=True)
        chances = np.full(len(groups), 1 / len(groups))
        resamples = np.random.default_rng(0).multinomial(len(groups), chances, RESAMPLES)
        pooled = self.rates(label=label)
        by_split = self._in_blocks(np.eye(len(splits), dtype=np.float32), split, label)
        resampled = self._in_blocks(resamples.astype(float), group, label)
        result = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # what is undefined stays NaN
            for name in RATES:
                value = float(pooled[name][0])
                low, high = np.nanquantile(resampled[name], [0.025, 0.975])
                if value in (0, 1):
                    # Every resample of a perfect score is perfect; the exact binomial bound is not.
                    bound = 0.025 ** (1 / self._subjects_behind(name, label))
                    low, high = (bound, 1) if value else (0, 1 - bound)
                spread = np.nanstd(by_split[name], ddof=1)
                result[name] = Estimate(value, float(spread), float(low), float(high))
        return result

    def _subjects_behind(self, name: str, label: int | None) -> int:
        label = 1 if label is None and self.class_count == 2 else label
        if name == "accuracy":
            parts = [np.ones(len(self.truth), bool)]
        elif label is None or name in ("balanced_accuracy", "auc"):
            parts = [self.truth == tested for tested in np.unique(self.truth)]
        else:
            side = (self.predicted if name in ("ppv", "npv") else self.truth) == label
            parts = [side if name in ("sensitivity", "ppv") else ~side]
        return min(len(np.unique(self.group[part])) for part in parts)
