"""What one split of a study yields. Plain arrays: reading them loads no estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.studies.metrics import Predictions
from engine.studies.settings import Settings


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method on one split's test part."""

    predicted: np.ndarray
    scores: np.ndarray
    features: int
    seconds: float
    searched: Settings = field(default_factory=dict)
    """What a search chose, where that is not the default."""
    details: dict[str, np.ndarray] = field(default_factory=dict)
    """For the plots, as `engine.studies.details` makes them."""


@dataclass(frozen=True, eq=False)
class SplitResult:
    name: str
    test: np.ndarray
    outcomes: dict[str, Outcome]


def pooled(
    results: Sequence[SplitResult], method: str, y: np.ndarray, groups: np.ndarray
) -> Predictions:
    rows = np.concatenate([result.test for result in results])
    return Predictions(
        split=np.repeat(np.arange(len(results)), [len(result.test) for result in results]),
        row=rows,
        group=groups[rows],
        truth=y[rows],
        predicted=np.concatenate([result.outcomes[method].predicted for result in results]),
        scores=np.concatenate([result.outcomes[method].scores for result in results]),
    )
