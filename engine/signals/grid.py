"""Resamples a recording to the fixed shape that a model takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from device.profile import Phase
from device.recording import Recording
from engine.base.text import places_of

_STARTING_SHARE = 0.01


@dataclass(frozen=True)
class Grid:
    sensors: tuple[str, ...]
    steps: int
    seconds: float | None
    """The steps cover this much of the sample. None stretches any sample over them."""
    fewest_rows: int
    most_rows: int
    """The range of lengths among the recordings that the grid was made for."""
    unused_sensors: tuple[str, ...] = ()
    """Present in those recordings, but left out."""
    usual: tuple[str, ...] = ()
    """Signs of a flaw, as `Finding.signs` names them, that are usual there and so no fault."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        names: dict[str, Any] = {k: tuple(v) for k, v in stored.items() if isinstance(v, list)}
        return cls(**(stored | names))

    def by_clock(self, recording: Recording) -> bool:
        return self.seconds is not None and recording.time is not None


def sensor_columns(recording: Recording, names: tuple[str, ...]) -> list[int]:
    return places_of(names, recording.sensor_names)


def clean_air(recording: Recording) -> np.ndarray:
    """Each sensor's level before the breath; NaN where it has no reading there.

    That is the later half of the baseline phase, by when the last breath has left. Without
    that phase it is the first 1% of the recording.
    """
    baseline = recording.values[recording.rows(Phase.BASELINE)]
    sample = recording.values[recording.rows(Phase.SAMPLE)]
    levels = np.full(len(recording.sensors), np.nan)
    for column in range(len(levels)):
        if len(baseline):
            readings = baseline[len(baseline) // 2 :, column]
            readings = readings[~np.isnan(readings)]
        else:
            readings = sample[~np.isnan(sample[:, column]), column]
            readings = readings[: max(1, round(_STARTING_SHARE * len(sample)))]
        if len(readings):
            levels[column] = readings.mean()
    return levels


def on_grid(recording: Recording, grid: Grid) -> np.ndarray:
    """(1 + steps, sensors): the clean-air level, then the sample. Gaps are bridged by a line."""
    columns = sensor_columns(recording, grid.sensors)
    elapsed = recording.elapsed(Phase.SAMPLE)
    if grid.by_clock(recording):
        points = np.linspace(0, grid.seconds or 0, grid.steps, endpoint=False)
    else:
        points = np.linspace(0, elapsed[-1], grid.steps)
    result = np.empty((1 + grid.steps, len(columns)), np.float32)
    result[0] = clean_air(recording)[columns]
    for place, readings in enumerate(recording.values[recording.rows(Phase.SAMPLE), columns].T):
        present = ~np.isnan(readings)
        result[1:, place] = np.interp(points, elapsed[present], readings[present])
    return result
