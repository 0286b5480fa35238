"""Predictive values at another prevalence than the study's."""

import numpy as np

from engine.checks.check import Check
from engine.studies.metrics import Estimate


def at_prevalence(estimates: dict[str, Estimate], prevalence: float, name: str) -> Check:
    """By Bayes' rule, from the sensitivity and the specificity."""

    def values(end: str) -> tuple[float, float]:
        hit, clear = (getattr(estimates[rate], end) for rate in ("sensitivity", "specificity"))
        shares = np.array([[hit, 1 - clear], [clear, 1 - hit]]) * [
            [prevalence, 1 - prevalence],
            [1 - prevalence, prevalence],
        ]
        with np.errstate(invalid="ignore"):
            ppv, npv = (shares[:, 0] / shares.sum(1)).tolist()
        return ppv, npv

    (ppv, npv), lows, highs = map(values, ("value", "low", "high"))
    ranges = [
        Estimate(value, np.nan, low, high).describe("")
        for value, low, high in zip((ppv, npv), lows, highs, strict=True)
    ]
    text = (
        f"Where {100 * prevalence:g}% have the disease, a positive result of {name} would be right "
        f"in {ranges[0]} of cases (PPV), and a negative in {ranges[1]} (NPV). The brackets take "
        "both "
        "rates at the ends of their intervals."
    )
    return Check("prevalence", text, False, {"prevalence": prevalence, "ppv": ppv, "npv": npv})
