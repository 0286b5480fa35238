"""The result of one split, and its file. Plain arrays: reading them loads no estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.base.archive import Arrays, Format
from engine.methods.settings import Settings
from engine.studies.predictions import Predictions

_FORMAT = Format("study's split file", 1)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method on one split's test part."""

    predicted: np.ndarray
    scores: np.ndarray
    features: int
    seconds: float
    searched: Settings = field(default_factory=dict)
    """What a search chose, where that is not the default."""
    details: Arrays = field(default_factory=dict)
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


def _details(results: Sequence[SplitResult], method: str, name: str) -> list[np.ndarray]:
    each = (result.outcomes[method].details for result in results)
    return [details[name] for details in each if name in details]


def inconclusive_share(results: Sequence[SplitResult], method: str) -> float | None:
    calls = _details(results, method, "conclusive")
    return 1 - float(np.concatenate(calls).mean()) if calls else None


def reliance_shares(results: Sequence[SplitResult], method: str) -> tuple[list[float], ...]:
    """Of the sensors and of the stretches of time; empty for a method that does not tell."""
    totals = (np.sum(_details(results, method, f"reliance_{n}"), 0) for n in ("sensors", "times"))
    return tuple((total / max(total.sum(), 1e-30)).tolist() for total in totals if total.ndim)


def write_result(path: Path, result: SplitResult) -> None:
    arrays, methods = {"test": result.test}, {}
    for method, outcome in result.outcomes.items():
        own = {"predicted": outcome.predicted, "scores": outcome.scores, **outcome.details}
        arrays |= {f"{method}/{name}": array for name, array in own.items()}
        methods[method] = {
            name: getattr(outcome, name) for name in ("features", "seconds", "searched")
        }
    _FORMAT.write(path, {"name": result.name, "methods": methods}, arrays)


def read_result(path: Path) -> SplitResult:
    _, description, arrays = _FORMAT.read(path)
    outcomes = {}
    for method, plain in description["methods"].items():
        own = {
            key.partition("/")[2]: a for key, a in arrays.items() if key.startswith(f"{method}/")
        }
        outcomes[method] = Outcome(own.pop("predicted"), own.pop("scores"), details=own, **plain)
    return SplitResult(description["name"], arrays["test"], outcomes)
