"""A model's card: its input, its training and its performance. Reading one loads no estimator."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from device.messages import Message, listed, sentences
from device.recording import Origin
from engine.base.text import describe_classes
from engine.checks.check import Check
from engine.datasets.dataset import Kind
from engine.methods.registry import gives_probabilities
from engine.methods.settings import Settings
from engine.models.performance import Performance
from engine.models.response_range import ResponseRange
from engine.signals.grid import Grid
from engine.studies.metrics import Estimate

_RANGE_KEY = "familiar"
"""The stored name of `response_range`."""


@dataclass(frozen=True)
class Transfer:
    """The labelled samples that carried a model over to another instrument or month."""

    source: str
    class_counts: dict[str, int]
    subjects: int

    def describe(self, classes: tuple[str, ...]) -> str:
        counts = describe_classes(self.class_counts, None)
        used = Message(
            "models.transfer.samples", source=self.source, classes=counts, count=self.subjects
        )
        if not (lacking := [name for name in classes if name not in self.class_counts]):
            return used
        return sentences(
            used, Message("models.transfer.lacking", names=listed(lacking, 20), count=len(lacking))
        )


@dataclass(frozen=True)
class Card:
    name: str
    method: str
    settings: Settings
    seed: int
    kind: Kind
    origin: Origin
    classes: tuple[str, ...]
    """Of two classes, the second is the positive one."""
    columns: tuple[str, ...]
    grid: Grid | None
    peak_lists: bool
    averaged: bool
    """It was validated on the means of replicates."""
    magnitudes: tuple[float, float]
    """The least and the greatest mean absolute value of a training sample."""
    class_counts: dict[str, int]
    subjects: int
    performances: tuple[Performance, ...]
    """The lowest first: that is what the model claims."""
    training_checksums: tuple[str, ...]
    """Of each training sample's readings."""
    trained_at: str
    program_version: str
    training_patients: tuple[str, ...] = ()
    """Their opaque ids, where the data came from the records."""
    revisions: tuple[str, ...] = ()
    """The ids of the instrument revisions that its tests were made on, likewise."""
    response_range: ResponseRange | None = None
    threshold: float | None = None
    """Of two classes, the score from which the positive one is called."""
    reliance: tuple[list[float], ...] = ()
    """The shares of the decision that each sensor, and each tenth of the sample, carry."""
    checks: tuple[Check, ...] = ()
    transfer: Transfer | None = None
    """With one, the counts above are of the old data, and the figures of the new."""

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one sample."""
        return (1 + self.grid.steps, len(self.columns)) if self.grid else (len(self.columns),)

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.performances[0].estimates

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        stored[_RANGE_KEY] = stored.pop("response_range")
        return stored | {
            "performances": [each.to_dict() for each in self.performances],
            "checks": [check.to_dict() for check in self.checks],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        stored = dict(stored) if "performances" in stored else _from_format_2(stored)
        ranges = stored.pop(_RANGE_KEY, None)
        lists: dict[str, Any] = {
            key: tuple(value) for key, value in stored.items() if isinstance(value, list)
        }
        converted: dict[str, Any] = {
            "kind": Kind(stored["kind"]),
            "origin": Origin(stored["origin"]),
            "grid": stored["grid"] and Grid.from_dict(stored["grid"]),
            "response_range": ranges and ResponseRange(**ranges),
            "transfer": stored.get("transfer") and Transfer(**stored["transfer"]),
            "performances": tuple(map(Performance.from_dict, stored["performances"])),
            "checks": tuple(map(Check.from_dict, stored.get("checks", ()))),
        }
        return cls(**(stored | lists | converted))


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """It had one validation, and a threshold only where a sensitivity was wanted."""
    card, classes, counts = dict(stored), stored["classes"], stored["class_counts"]
    only = {key: card.pop(key, None) for key in ("validation", "estimates", "inconclusive")}
    if len(classes) == 2 and card.get("threshold") is None:
        by_shares = card["method"] == "panel" or gives_probabilities(card["method"])
        card["threshold"] = counts[classes[1]] / sum(counts.values()) if by_shares else 0.5
    return card | {"performances": [only | {"tested": card["subjects"]}]}
