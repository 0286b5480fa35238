"""A model's performance in one validation."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from device.messages import Message, from_json, sentences, to_json
from engine.studies.metrics import RATES, Estimate


@dataclass(frozen=True)
class Performance:
    validation: str
    estimates: dict[str, Estimate]
    tested: int | None = None
    """Subjects."""
    inconclusive: float | None = None
    refused: float | None = None
    """Shares of the tested samples."""
    every_call: bool = True
    """The rates count those samples too, as if each had been called. Else they are the bench's."""

    @property
    def balanced_accuracy(self) -> float:
        return self.estimates["balanced_accuracy"].value

    def describe(self) -> str:
        """The validation, and the shares that get no call."""
        if self.tested == 0:
            return self.validation
        if self.tested:
            how = Message("models.validated_on", validation=self.validation, count=self.tested)
        else:
            how = Message("models.validated", validation=self.validation)
        match self.refused, self.inconclusive:
            case None, None:
                return how
            case refused, None:
                shares = Message("models.share_refused", refused=refused)
            case None, inconclusive:
                shares = Message("models.share_inconclusive", inconclusive=inconclusive)
            case refused, inconclusive:
                shares = Message("models.shares", refused=refused, inconclusive=inconclusive)
        if self.every_call:
            return sentences(how, shares, Message("models.rates_of_all"))
        return sentences(how, shares, Message("models.rates_of_rest"))

    def as_aside(self) -> str:
        """For one that the card does not lead with."""
        figure = self.estimates["balanced_accuracy"].describe("")
        return sentences(Message("models.not_claimed", figure=figure), self.describe())

    def to_dict(self) -> dict[str, Any]:
        estimates = {
            name: {key: None if math.isnan(v) else v for key, v in asdict(estimate).items()}
            for name, estimate in self.estimates.items()
        }
        return asdict(self) | {"validation": to_json(self.validation), "estimates": estimates}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        def estimate(figures: dict[str, Any]) -> Estimate:
            undefined: dict[str, Any] = {key: math.nan for key, v in figures.items() if v is None}
            return Estimate(**(figures | undefined))

        estimates = {name: estimate(each) for name, each in stored["estimates"].items()}
        return replace(
            cls(**stored), validation=from_json(stored["validation"]), estimates=estimates
        )


NOT_VALIDATED = Performance(
    Message("models.transfer.not_validated"),
    dict.fromkeys(RATES, Estimate(math.nan, math.nan, math.nan, math.nan)),
    tested=0,
)
