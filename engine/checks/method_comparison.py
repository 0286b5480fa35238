"""The checks of several methods: whether the best is really better, and the bias of picking it."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from device.messages import Message, sentences
from engine.checks.check import Check, CheckKind
from engine.estimators.sampling import balancing_weights
from engine.methods.registry import method_title
from engine.studies.intervals import jackknife_variance
from engine.studies.predictions import Predictions, ranking

_RESAMPLES, _MOST_RESAMPLED = 1000, 2000
_SHARED_BY_BOTH = 0.12
"""Two methods' errors go together less in their difference than in either alone."""


def difference(
    first: Predictions, second: Predictions, comparisons: int = 1
) -> tuple[float, float, float]:
    """Of their balanced accuracies, paired by subject, and the ends of its 95% interval."""
    leads = np.subtract(*(each.jackknife[None]["balanced_accuracy"] for each in (first, second)))
    subjects = first.effective_subjects("balanced_accuracy")
    one_right = (first.truth == first.predicted) != (second.truth == second.predicted)
    added = _SHARED_BY_BOTH * (first.shared_training + second.shared_training)
    # A part of a discordant subject more, since agreement so far is no proof.
    variance = jackknife_variance(leads[1:]) + 0.25 / subjects**2
    variance += added * np.mean(balancing_weights(first.truth) * one_right) / subjects
    reach = NormalDist().inv_cdf(1 - 0.025 / comparisons) * np.sqrt(variance)
    return float(leads[0]), float(max(leads[0] - reach, -1)), float(min(leads[0] + reach, 1))


def comparison(methods: Mapping[str, Predictions], main: str) -> Check:
    """The best against the next, and against `main`, the paper's."""
    best, second, *_ = ranking(methods)
    accuracy, differences = methods[best].balanced_accuracy, {}
    said = [Message("checks.best", method=method_title(best), accuracy=accuracy)]
    for other in dict.fromkeys(method for method in (second, main) if method != best):
        # Any of the others might have come out best against the paper's.
        comparisons = 1 if other == second else len(methods) - 1
        differences[other] = difference(methods[best], methods[other], comparisons)
        lead, low, high = (f"{100 * each:z.1f}" for each in differences[other])
        code = "better" if differences[other][1] > 0 else "undecided"
        said.append(
            Message(f"checks.lead.{code}", other=method_title(other), lead=lead, low=low, high=high)
        )
    figures = {"best": best, "next": second, "difference": differences}
    return Check(CheckKind.COMPARISON, sentences(*said), False, figures)


def selection(methods: Mapping[str, Predictions]) -> Check:
    """Pick on a resample of subjects, and score on the rest (Tsamardinos et al., 2018)."""
    any_one = next(iter(methods.values()))
    subject = np.unique(any_one.group, return_inverse=True)[1] % _MOST_RESAMPLED
    shape = (int(subject.max()) + 1, any_one.class_count)
    cell = np.ravel_multi_index((subject, any_one.truth), shape)

    def tally(weights: np.ndarray) -> np.ndarray:
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)

    right = np.array([tally(found.truth == found.predicted) for found in methods.values()])
    rng = np.random.default_rng(0)
    draws = rng.multinomial(shape[0], np.full(shape[0], 1 / shape[0]), _RESAMPLES).astype(float)

    def accuracies(weights: np.ndarray) -> np.ndarray:
        totals = weights @ tally(np.ones(len(cell)))
        return (weights @ right / np.maximum(totals, 1)).sum(2) / np.maximum((totals > 0).sum(1), 1)

    picked = (accuracies(draws) + rng.uniform(0, 1e-9, (len(right), _RESAMPLES))).argmax(0)
    fair = accuracies(1.0 * (draws == 0))[picked, np.arange(_RESAMPLES)][(draws == 0).any(1)]
    shown = methods[ranking(methods)[0]].balanced_accuracy
    estimate = min(float(fair.mean()), shown)
    text = Message("checks.selection", count=len(methods), expected=estimate, shown=shown)
    return Check(
        CheckKind.SELECTION, text, False, {"balanced_accuracy": estimate, "as_picked": shown}
    )
