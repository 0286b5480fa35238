"""Control charts of each sensor, and the comparison of two revisions of an instrument."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from device.messages import Message
from engine.models.card import Card
from engine.records.entries import CHARTED, Control, ControlRun, Revision
from engine.records.store import Records
from engine.signals.control_limits import FEWEST_RUNS, control_limits, is_outside
from engine.signals.grid import clean_air
from engine.signals.response import median_of, response

_MOST_TESTS = 20


@dataclass(frozen=True)
class Chart:
    """The control chart of one sensor, kind of run and revision."""

    runs: list[ControlRun]
    values: np.ndarray
    limits: np.ndarray

    @property
    def outside(self) -> np.ndarray:
        return is_outside(self.values, self.limits)

    @property
    def state(self) -> str:
        if not self.runs:
            return "–"
        if np.isnan(self.limits[-1, 0]):
            return Message("instruments.few_runs", done=len(self.runs), needed=FEWEST_RUNS + 1)
        return Message("instruments.outside" if self.outside[-1] else "instruments.in_control")


@dataclass(frozen=True)
class Comparison:
    """Medians (3, sensors) of clean air, and the responses to reference gas and to breath."""

    sensors: Sequence[str]
    before: np.ndarray
    after: np.ndarray


def chart(runs: Sequence[ControlRun], revision: Revision, kind: Control, sensor: str) -> Chart:
    own = [
        run
        for run in runs
        if (run.revision_id, run.kind, run.flaws) == (revision.id, kind, "")
        and sensor in run.figures
    ]
    values = np.array([run.figures[sensor] for run in own])
    return Chart(own, values, control_limits(values))


def drifting(runs: Sequence[ControlRun], revision: Revision, kind: Control) -> list[str]:
    """The sensors whose latest run of this kind is outside its limits."""
    sensors = dict.fromkeys(name for run in runs for name in run.figures)
    return [name for name in sensors if chart(runs, revision, kind, name).outside[-1:].any()]


def _medians(records: Records, revision_ids: Collection[str], sensors: Sequence[str]) -> np.ndarray:
    figures: list[list[dict[str, float]]] = [[], [], []]
    for run in records.instruments.control_runs():
        if run.revision_id in revision_ids and run.kind in CHARTED and not run.flaws:
            figures[run.kind is Control.REFERENCE].append(run.figures)
    tests = [t for t in records.tests.on_revisions(revision_ids) if not (t.voided or t.findings)]
    for test in [test for test in tests if not test.locked][:_MOST_TESTS]:
        recording = records.tests.recording(test.id)
        for place, values in ((0, clean_air(recording)), (2, response(recording))):
            figures[place].append(dict(zip(recording.sensor_names, values, strict=True)))
    tables = (
        [[row.get(name, np.nan) for name in sensors] for row in rows or [{}]] for rows in figures
    )
    return np.array([median_of(np.array(table)) for table in tables])


def compare_revisions(records: Records, card: Card, after: Revision) -> Comparison | None:
    """None where the two sides have no measure in common."""
    earlier = [
        revision.id
        for revision in records.instruments.revisions()
        if (revision.station, revision.instrument) == (after.station, after.instrument)
        and revision.number < after.number
    ]
    old, new = (
        _medians(records, ids, card.columns) for ids in (card.revisions or earlier, [after.id])
    )
    # Of a model that was trained elsewhere, only the sizes of the responses are known.
    if card.response_range and np.isnan(old).all():
        old[2], new[2] = card.response_range.typical, np.abs(new[2])
    return None if np.isnan(old + new).all() else Comparison(card.columns, old, new)
