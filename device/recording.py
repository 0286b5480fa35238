"""Raw readings, whether from an instrument, a journal, a file or the database."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from device.profile import Phase, Profile, Sensor

TIME_DECIMALS = 6
"""Times are whole microseconds, so that they survive export and replay exactly."""


class Origin(StrEnum):
    MEASURED = "measured"
    REPLAYED = "replayed"
    """Measured earlier, and played back through the simulator."""
    SIMULATED = "simulated"


@dataclass(frozen=True, eq=False)
class Recording:
    sensors: tuple[Sensor, ...]
    values: np.ndarray
    """(rows, sensors), NaN where a reading is missing."""
    time: np.ndarray | None = None
    """Rising seconds; None for a file without a clock."""
    phase: np.ndarray | None = None
    """A `Phase` for each row, in order; None where all of it is the sample."""
    origin: Origin = Origin.MEASURED
    profile: Profile | None = None
    interruption: str | None = None
    """Why the test ended early."""

    @property
    def sensor_names(self) -> list[str]:
        return [sensor.name for sensor in self.sensors]

    def rows(self, phase: Phase) -> slice:
        if self.phase is None:
            return slice(0, len(self.values) if phase is Phase.SAMPLE else 0)
        start, stop = np.searchsorted(self.phase, np.array([phase, phase + 1], self.phase.dtype))
        return slice(int(start), int(stop))

    @cached_property
    def period(self) -> float:
        """The usual seconds between rows; 1 without a clock, where time is counted in rows."""
        if self.profile:
            return 1 / self.profile.rate_hz
        if self.time is None or len(self.time) < 2:
            return 1.0
        steps = np.diff(self.time)
        usual = np.quantile(steps, 0.5, method="lower")
        return float(steps[steps < 1.5 * usual].mean())

    def elapsed(self, phase: Phase) -> np.ndarray:
        """The time of each row of a phase since its first."""
        rows = self.rows(phase)
        if self.time is None:
            return np.arange(rows.stop - rows.start, dtype=float)
        times = self.time[rows]
        return np.round(times - times[:1], TIME_DECIMALS)

    def duration(self, phase: Phase) -> float:
        elapsed = self.elapsed(phase)
        return float(elapsed[-1]) + self.period if len(elapsed) else 0.0


class FrameBuffer:
    """Frames as they arrive. One thread appends; others may take recordings meanwhile."""

    def __init__(self, profile: Profile, origin: Origin, expected: int = 0) -> None:
        """With room for the `expected` frames, nothing is copied while they come."""
        self.profile = profile
        self.origin = origin
        self._make_room(max(expected, 1024), slice(0))

    def _make_room(self, rows: int, kept: slice) -> None:
        shapes = [(rows, float), (rows, np.int8), ((rows, len(self.profile.sensors)), float)]
        columns = [np.empty(shape, kind) for shape, kind in shapes]
        count = kept.stop - (kept.start or 0)
        for new, old in zip(columns, self._state[0] if count else (), strict=False):
            new[:count] = old[kept]
        self._state: tuple[list[np.ndarray], int] = columns, count

    def __len__(self) -> int:
        return self._state[1]

    def append(self, time: float, phase: Phase, values: list[float]) -> None:
        if len(self) == len(self._state[0][0]):
            self._make_room(2 * len(self), slice(len(self)))
        columns, count = self._state
        columns[0][count], columns[1][count], columns[2][count] = time, phase, values
        self._state = columns, count + 1

    def keep_last(self, count: int) -> None:
        self._make_room(2 * count + 1, slice(max(len(self) - count, 0), len(self)))

    def recording(self, interruption: str | None = None) -> Recording:
        (time, phase, values), count = self._state
        return Recording(
            self.profile.sensors, values[:count], time[:count], phase[:count],
            self.origin, self.profile, interruption,
        )  # fmt: skip
