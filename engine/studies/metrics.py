"""The rates that a validation reports, and an estimate of one. Importing this loads no SciPy."""

from dataclasses import dataclass

import numpy as np

from device.messages import Message

RATES: dict[str, str] = {
    name: Message(f"studies.rate.{name}")
    for name in ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "auc")
}
"""Their titles, by code."""


@dataclass(frozen=True)
class Estimate:
    """A rate with its 95% interval. NaN is undefined."""

    value: float
    spread: float
    """The standard deviation over splits. Splits overlap, so it is no standard error."""
    low: float
    high: float
    undefined: int = 0
    """The splits that `spread` leaves out, as the rate is undefined in them."""

    def describe(self, rate: str, before_interval: str = " ") -> str:
        """'94.2% (88.0–98.1)'."""
        if np.isnan(self.value):
            return Message("studies.undefined")
        if np.isnan(self.low):
            return rate_text(rate, self.value)
        return f"{rate_text(rate, self.value)}{before_interval}({self.describe_interval(rate)})"

    def describe_interval(self, rate: str) -> str:
        if np.isnan(self.low):
            return "–"
        return "–".join(rate_text(rate, end).rstrip("%") for end in (self.low, self.high))


def rate_text(rate: str, value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3f}" if rate == "auc" else f"{value:.1%}"
