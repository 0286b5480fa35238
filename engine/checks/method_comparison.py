"""Whether the best method really is better, and what picking it costs."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from engine.checks.check import Check
from engine.estimators.sampling import balancing_weights
from engine.methods.registry import method_title
from engine.studies.intervals import jackknife_variance
from engine.studies.metrics import Predictions

_RESAMPLES, _MOST_RESAMPLED = 1000, 2000
_SHARED_BY_BOTH = 0.12
"""Two methods' errors go together less in their difference than in either alone."""


def _accuracy(found: Predictions) -> float:
    return float(np.mean(balancing_weights(found.truth) * (found.truth == found.predicted)))


def ranking(methods: Mapping[str, Predictions]) -> list[str]:
    return sorted(methods, key=lambda method: -round(_accuracy(methods[method]), 9))


def difference(
    first: Predictions, second: Predictions, comparisons: int = 1
) -> tuple[float, float, float]:
    """Of their balanced accuracies, paired by subject, and the ends of its 95% interval."""
    leads = np.subtract(*(each.jackknife[None]["balanced_accuracy"] for each in (first, second)))
    subjects = first.effective_subjects("balanced_accuracy")
    one_right = (first.truth == first.predicted) != (second.truth == second.predicted)
    added = _SHARED_BY_BOTH * (first.shared_guesswork + second.shared_guesswork)
    # A part of a discordant subject more, since agreement so far is no proof.
    variance = jackknife_variance(leads[1:]) + 0.25 / subjects**2
    variance += added * np.mean(balancing_weights(first.truth) * one_right) / subjects
    reach = NormalDist().inv_cdf(1 - 0.025 / comparisons) * np.sqrt(variance)
    return float(leads[0]), float(max(leads[0] - reach, -1)), float(min(leads[0] + reach, 1))


def comparison(methods: Mapping[str, Predictions], main: str) -> Check:
    """The best against the next, and against `main`, the paper's."""
    best, second, *_ = ranking(methods)
    accuracy, differences = _accuracy(methods[best]), {}
    sentences = [f"{method_title(best)} has the best balanced accuracy, {accuracy:.1%}."]
    for rival in dict.fromkeys(method for method in (second, main) if method != best):
        # Any of the others might have come out best against the paper's.
        comparisons = 1 if rival == second else len(methods) - 1
        lead, low, high = differences[rival] = difference(
            methods[best], methods[rival], comparisons
        )
        verdict = "so it really does better" if low > 0 else "so either may be the better"
        sentences.append(
            f"It leads {method_title(rival)} by {100 * lead:z.1f} points (95% interval "
            f"{100 * low:z.1f} to {100 * high:z.1f}), {verdict}."
        )
    figures = {"best": best, "next": second, "difference": differences}
    return Check("comparison", " ".join(sentences), False, figures)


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
    shown = _accuracy(methods[ranking(methods)[0]])
    estimate = min(float(fair.mean()), shown)
    text = (
        f"The best of {len(methods)} methods tends to look better than it is. With the picking "
        "included, "
        f"expect a balanced accuracy of {estimate:.1%}, where it shows {shown:.1%}."
    )
    return Check("selection", text, False, {"balanced_accuracy": estimate, "as_picked": shown})
