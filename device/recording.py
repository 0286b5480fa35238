"""Raw readings, whether from an instrument, a journal, a file or the database."""

from dataclasses import dataclass
from enum import StrEnum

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
        start, stop = np.searchsorted(self.phase, [phase, phase + 1])
        return slice(int(start), int(stop))

    @property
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

    def __init__(self, profile: Profile, origin: Origin) -> None:
        self.profile = profile
        self.origin = origin
        self._table = np.empty((1024, 2 + len(profile.sensors)))
        self._filled = self._table[:0]

    def __len__(self) -> int:
        return len(self._filled)

    def append(self, time: float, phase: Phase, values: list[float]) -> None:
        count = len(self._filled)
        if count == len(self._table):
            self._table = np.concatenate([self._table, np.empty_like(self._table)])
        self._table[count] = [time, phase, *values]
        self._filled = self._table[: count + 1]

    def keep_last(self, count: int) -> None:
        kept = self._filled[-count:]
        self._table = np.concatenate([kept, np.empty((count + 1, kept.shape[1]))])
        self._filled = self._table[: len(kept)]

    def recording(self, interruption: str | None = None) -> Recording:
        table, profile = self._filled, self.profile
        return Recording(
            profile.sensors, table[:, 2:], table[:, 0], table[:, 1].astype(np.int8),
            self.origin, profile, interruption,
        )  # fmt: skip
