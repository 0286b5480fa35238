"""What a model is, what it takes, and how well it did. Reading a card loads no estimator."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from device.recording import Origin
from engine.breath.grid import Grid
from engine.checks.check import Check
from engine.datasets.dataset import Kind
from engine.models.familiar import Familiar
from engine.studies.metrics import Estimate
from engine.studies.settings import Settings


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
    validation: str
    estimates: dict[str, Estimate]
    training_checksums: tuple[str, ...]
    """Of each training sample's readings."""
    trained_at: str
    program_version: str
    training_patients: tuple[str, ...] = ()
    """Their opaque ids, where the data came from the records."""
    revisions: tuple[str, ...] = ()
    """The ids of the instrument revisions that its tests were made on, likewise."""
    familiar: Familiar | None = None
    threshold: float | None = None
    """The probability from which auto calls the positive class."""
    inconclusive: float | None = None
    """The share of held-out samples that auto would not call."""
    reliance: tuple[list[float], ...] = ()
    """The shares of the decision that each sensor, and each tenth of the sample, carry."""
    checks: tuple[Check, ...] = ()

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def to_dict(self) -> dict[str, Any]:
        estimates = {
            name: {key: None if math.isnan(v) else v for key, v in asdict(estimate).items()}
            for name, estimate in self.estimates.items()
        }
        return asdict(self) | {
            "estimates": estimates,
            "checks": [check.to_dict() for check in self.checks],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        converted: dict[str, Any] = {
            "kind": Kind(stored["kind"]),
            "origin": Origin(stored["origin"]),
            "grid": stored["grid"] and Grid.from_dict(stored["grid"]),
            "familiar": (ranges := stored.get("familiar")) and Familiar(**ranges),
            "estimates": {
                name: Estimate(**{k: math.nan if v is None else float(v) for k, v in e.items()})
                for name, e in stored["estimates"].items()
            },
        }
        lists: dict[str, Any] = {
            key: tuple(value) for key, value in stored.items() if isinstance(value, list)
        }
        converted["checks"] = tuple(Check(**check) for check in stored.get("checks", ()))
        return cls(**(stored | lists | converted))
