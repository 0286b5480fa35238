"""Whether the best method really is better, and what picking it costs."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from engine.checks.check import Check, p_text
from engine.learners.pairwise import balancing_weights
from engine.studies.metrics import RESAMPLES, Predictions
from engine.studies.names import method_title


def _credit(found: Predictions) -> np.ndarray:
    """For each prediction; their mean is the balanced accuracy."""
    return (found.truth == found.predicted) * balancing_weights(found.truth)


def ranking(methods: Mapping[str, Predictions]) -> list[str]:
    return sorted(methods, key=lambda method: -round(_credit(methods[method]).mean(), 9))


def paired_p(first: Predictions, second: Predictions, test_to_train: float) -> float:
    """Two-sided. Over splits, with Nadeau and Bengio's correction for their overlap; and over
    subjects, which more splits do not multiply. The larger p-value counts."""
    lead, p_values = _credit(first) - _credit(second), []
    for unit, overlap in ((first.split, test_to_train), (first.group, 0)):
        unit = np.unique(unit, return_inverse=True)[1]
        count = unit.max() + 1
        if count > 2:
            # Totals about the pooled mean, so that a unit weighs as much as it has predictions.
            deviations = np.bincount(unit, lead - lead.mean()) * count / len(lead)
            error = np.sqrt((1 / count + overlap) * deviations.var(ddof=1))
            p_values.append(2 * stats.t.sf(abs(lead.mean()) / max(error, 1e-12), count - 1))
    return float(max(p_values, default=1.0))


def comparison(methods: Mapping[str, Predictions], main: str, test_to_train: float) -> Check:
    """The best against the next, and against `main`, the paper's."""
    best, second, *_ = ranking(methods)
    accuracy = {method: _credit(methods[method]).mean() for method in (best, second, main)}
    sentences, p_values = (
        [f"{method_title(best)} has the best balanced accuracy, {accuracy[best]:.1%}."],
        {},
    )
    for rival in dict.fromkeys(method for method in (second, main) if method != best):
        p_values[rival] = p = paired_p(methods[best], methods[rival], test_to_train)
        verdict = "It really does better than" if p < 0.05 else "Chance could explain its lead over"
        sentences.append(
            f"{method_title(rival)} does as well."
            if np.isclose(accuracy[rival], accuracy[best])
            else f"{verdict} {method_title(rival)}, at {accuracy[rival]:.1%} ({p_text(p)})."
        )
    return Check(
        "comparison", " ".join(sentences), False, {"best": best, "next": second, "p": p_values}
    )


def selection(methods: Mapping[str, Predictions]) -> Check:
    """Pick on a resample of subjects, and score on the rest (Tsamardinos et al., 2018)."""
    any_one = next(iter(methods.values()))
    subject = np.unique(any_one.group, return_inverse=True)[1]
    shape = (subject.max() + 1, any_one.class_count)
    cell = np.ravel_multi_index((subject, any_one.truth), shape)

    def tally(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, weights, np.prod(shape)).reshape(shape)

    right = np.array([tally(found.truth == found.predicted) for found in methods.values()])
    rng = np.random.default_rng(0)
    draws = rng.multinomial(shape[0], np.full(shape[0], 1 / shape[0]), RESAMPLES).astype(float)

    def accuracies(weights: np.ndarray) -> np.ndarray:
        totals = weights @ tally(None)
        return (weights @ right / np.maximum(totals, 1)).sum(2) / np.maximum((totals > 0).sum(1), 1)

    picked = (accuracies(draws) + rng.uniform(0, 1e-9, (len(right), RESAMPLES))).argmax(0)
    fair = accuracies(1.0 * (draws == 0))[picked, np.arange(RESAMPLES)][(draws == 0).any(1)]
    shown = _credit(methods[ranking(methods)[0]]).mean()
    estimate = min(float(fair.mean()), shown)
    text = (
        f"The best of {len(methods)} methods tends to look better than it is. With the picking "
        "included, "
        f"expect a balanced accuracy of {estimate:.1%}, where it shows {shown:.1%}."
    )
    return Check("selection", text, False, {"balanced_accuracy": estimate, "as_picked": shown})
