"""Predictive values at another prevalence than the study's."""

import numpy as np

from device.messages import Message
from engine.checks.check import Check, CheckKind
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
    text = Message(
        "checks.prevalence", percent=100 * prevalence, method=name, ppv=ranges[0], npv=ranges[1]
    )
    return Check(
        CheckKind.PREVALENCE, text, False, {"prevalence": prevalence, "ppv": ppv, "npv": npv}
    )
