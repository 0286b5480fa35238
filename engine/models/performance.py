"""How a model's method did in one validation."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from engine.studies.metrics import Estimate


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
        """'By ..., on 60 subjects. At the bench ...'."""
        text = f"By {self.validation}" + f", on {self.tested or 0:,} subjects" * bool(self.tested)
        shares = [
            f"{share:.1%} {what}"
            for share, what in (
                (self.refused, "get no result"),
                (self.inconclusive, "are inconclusive"),
            )
            if share is not None
        ]
        if not shares:
            return f"{text}."
        rates = "count these too, as if called" if self.every_call else "are of the rest"
        return f"{text}. In use, {' and '.join(shares)}; the rates {rates}."

    def as_aside(self) -> str:
        """For one that the card does not lead with."""
        figure = self.estimates["balanced_accuracy"].describe("")
        return f"Higher, and so not claimed: a balanced accuracy of {figure}. {self.describe()}"

    def to_dict(self) -> dict[str, Any]:
        estimates = {
            name: {key: None if math.isnan(v) else v for key, v in asdict(estimate).items()}
            for name, estimate in self.estimates.items()
        }
        return asdict(self) | {"estimates": estimates}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        def estimate(figures: dict[str, Any]) -> Estimate:
            undefined: dict[str, Any] = {key: math.nan for key, v in figures.items() if v is None}
            return Estimate(**(figures | undefined))

        estimates = {name: estimate(each) for name, each in stored["estimates"].items()}
        return replace(cls(**stored), estimates=estimates)
