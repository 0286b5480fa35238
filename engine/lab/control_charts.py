"""Control charts of each sensor, and the comparison of two states of an instrument."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.models.card import Card
from engine.records.entries import Control, ControlRun, Revision
from engine.signals.grid import clean_air
from engine.signals.response import median_of, response

if TYPE_CHECKING:
    from engine.records.store import Records

FEWEST_RUNS, _MOST_RUNS = 5, 20
_MOST_TESTS = 20


@dataclass(frozen=True)
class Chart:
    """Shewhart's chart of single values, for one sensor, kind of run and revision."""

    runs: list[ControlRun]
    values: np.ndarray
    limits: np.ndarray
    """(runs, 2). Each run is judged by the runs in control before it, up to the first twenty."""

    @property
    def outside(self) -> np.ndarray:
        return (self.values < self.limits[:, 0]) | (self.values > self.limits[:, 1])

    @property
    def state(self) -> str:
        if not self.runs:
            return "–"
        if np.isnan(self.limits[-1, 0]):
            return f"{len(self.runs)} of {FEWEST_RUNS + 1} runs"
        return "⚠ Outside" if self.outside[-1] else "In control"


def chart(runs: Sequence[ControlRun], revision: Revision, kind: Control, sensor: str) -> Chart:
    from scipy.stats import norm, t  # not needed to open the window

    own = [
        run
        for run in runs
        if (run.revision_id, run.kind, run.flaws) == (revision.id, kind, "")
        and sensor in run.figures
    ]
    values, limits = np.array([run.figures[sensor] for run in own]), np.full((len(own), 2), np.nan)
    reference: list[float] = []
    for place, value in enumerate(values):
        if (count := len(reference)) >= FEWEST_RUNS:
            # The interval that holds a new value as surely as 3 sigma would, given so few runs.
            reach = (
                t.ppf(norm.cdf(3), count - 1) * np.std(reference, ddof=1) * np.sqrt(1 + 1 / count)
            )
            limits[place] = np.mean(reference) - reach, np.mean(reference) + reach
        if count < _MOST_RUNS and not (value < limits[place, 0] or value > limits[place, 1]):
            reference.append(value)
    return Chart(own, values, limits)


def drifting(runs: Sequence[ControlRun], revision: Revision, kind: Control) -> list[str]:
    """The sensors whose latest run of this kind is outside its limits."""
    sensors = dict.fromkeys(name for run in runs for name in run.figures)
    return [name for name in sensors if chart(runs, revision, kind, name).outside[-1:].any()]


def _state(records: Records, revision_ids: Collection[str], sensors: Sequence[str]) -> np.ndarray:
    """(3, sensors): the median level in clean air, and responses to reference gas and to breath."""
    figures: list[list[dict[str, float]]] = [[], [], []]
    for run in records.instruments.control_runs():
        if run.revision_id in revision_ids and not run.flaws:
            figures[run.kind is Control.REFERENCE].append(run.figures)
    tests = [t for t in records.tests.on_revisions(revision_ids) if not (t.voided or t.findings)]
    for test in tests[:_MOST_TESTS]:
        recording = records.tests.recording(test.id)
        for place, values in ((0, clean_air(recording)), (2, response(recording))):
            figures[place].append(dict(zip(recording.sensor_names, values, strict=True)))
    tables = (
        [[row.get(name, np.nan) for name in sensors] for row in rows or [{}]] for rows in figures
    )
    return np.array([median_of(np.array(table)) for table in tables])


def compare_revisions(records: Records, card: Card, after: Revision) -> list[list[str]]:
    """Headings and a row per sensor; or nothing, where the two sides have no measure in common."""
    earlier = [
        revision.id
        for revision in records.instruments.revisions()
        if (revision.station, revision.instrument) == (after.station, after.instrument)
        and revision.number < after.number
    ]
    old, new = (
        _state(records, ids, card.columns) for ids in (card.revisions or earlier, [after.id])
    )
    if card.familiar and np.isnan(old).all():  # it was trained elsewhere, and only sizes are known
        old[2], new[2] = card.familiar.typical, np.abs(new[2])
    if np.isnan(old + new).all():
        return []

    def cell(before: float, now: float) -> str:
        sides = " → ".join("–" if np.isnan(value) else f"{value:.4g}" for value in (before, now))
        return sides + (
            f"  ({now / before - 1:+.0%})" if before and np.isfinite(before + now) else ""
        )

    rows = [
        [name, *map(cell, old[:, n], new[:, n], strict=True)] for n, name in enumerate(card.columns)
    ]
    return [["Sensor", "Clean air", "Response to reference gas", "Response to breath"], *rows]
