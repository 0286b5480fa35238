"""95% intervals for rates on held-out subjects: Wilson's, for an effective number of subjects.

In cross-validation each subject is also trained on for the others, so their errors go together,
and the more so the less there is to learn. `benchmarks.coverage` measures the outcome.
"""

import numpy as np

Z = 1.959964
_PRIOR_ERRORS = 1.0
"""With few errors the spread between subjects says little, and the binomial one stands in."""
_SHARED_TRAINING = {
    "accuracy": 0.42, "balanced_accuracy": 0.42, "auc": 0.55,
    "sensitivity": 0.2, "specificity": 0.2,
}  # fmt: skip
"""What that adds where nothing is learned, as a share of the binomial variance. From simulation."""
_RATES = np.linspace(0, 1, 10_001)


def jackknife_variance(left_out: np.ndarray) -> float:
    """From a figure without each part in turn."""
    known = left_out[~np.isnan(left_out)]
    return float((len(known) - 1) * known.var()) if len(known) > 1 else 0.0


def lack_of_skill(balanced_accuracy: float, classes: int) -> float:
    """1 at chance or below, and 0 for a perfect score."""
    skill = np.nan_to_num((balanced_accuracy * classes - 1) / (classes - 1))
    return float(1 - np.clip(skill, 0, 1))


def interval(
    name: str, value: float, variance: float, subjects: float, unskilled: float
) -> tuple[float, float]:
    """`subjects` is how many would give this rate, if each were simply right or wrong."""

    def binomial(rate: np.ndarray | float) -> np.ndarray:
        # For the AUC, Hanley and McNeil's variance as Newcombe (2006) made it symmetric.
        ranks = 2 * ((1 - rate) / (2 - rate) + rate / (1 + rate)) if name == "auc" else 1
        return np.asarray(ranks * rate * (1 - rate) / subjects)

    if name == "balanced_accuracy" and variance < 1e-12 and 0 < value < 1:
        # Each class is all right or all wrong, which shows no spread: Wilson's reach for one class.
        reach = Z**2 / (subjects + 2 * Z**2)
        return max(value - reach, 0), min(value + reach, 1)
    errors = subjects * min(value, 1 - value)
    seen = variance / binomial(value) if errors > 0 else 0
    design_effect = (errors * seen + _PRIOR_ERRORS) / (errors + _PRIOR_ERRORS)
    design_effect += unskilled * _SHARED_TRAINING.get(name, 0)
    inside = _RATES[(_RATES - value) ** 2 <= Z**2 * design_effect * binomial(_RATES)]
    return float(inside.min(initial=value)), float(inside.max(initial=value))
