"""What the simulator plays: the synthetic array, or a recording."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import Protocol

import numpy as np

from device.errors import UserError
from device.profile import Phase, Profile
from device.recording import Origin, Recording
from device.sensor_array import SensorArray

Readings = Iterator[tuple[int, list[float]]]
"""Clock ticks since the frame before, and the frame's values."""

_CLOCKLESS_SECONDS = 90
_MICROSECONDS = 1_000_000


class Source(Protocol):
    profile: Profile
    origin: Origin

    def readings(self, phase: Phase | None) -> Readings:
        """The frames of a phase, or with None those between tests."""


class Synthetic:
    """A new person for each test, diseased or not at the toss of a coin."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._array = SensorArray(self._rng)
        self.profile = self._array.profile
        self.origin = self._array.origin

    def readings(self, phase: Phase | None) -> Readings:
        if phase is Phase.SAMPLE:
            self._array.inhale(diseased=self._rng.random() < 0.5)
        else:
            self._array.flush()
        if phase is Phase.BASELINE:
            # However soon the next test starts, it meets a recovered array.
            self._array.read(10_000)
        while True:
            yield 1, self._array.read(1)[0].tolist()


class Replay:
    """Plays each phase of a recording once, to the frame, and then waits for the next command."""

    def __init__(self, recording: Recording) -> None:
        if recording.time is None:
            rows = len(recording.values)
            tick = max(_CLOCKLESS_SECONDS * _MICROSECONDS // rows, 1000)
            recording = replace(recording, time=np.arange(rows) * tick / _MICROSECONDS)
        assert recording.time is not None
        self._recording = recording
        self._period = max(round(recording.period * _MICROSECONDS), 1)
        ticks = np.round(recording.time * _MICROSECONDS).astype(np.int64)
        self._advances = np.diff(ticks, prepend=ticks[:1] - self._period)
        simulated = recording.origin is Origin.SIMULATED
        self.origin = Origin.SIMULATED if simulated else Origin.REPLAYED
        try:
            self.profile = Profile(
                name="Replayed file",
                sensors=recording.sensors,
                rate_hz=1 / recording.period,
                clock_hz=_MICROSECONDS,
                clock_modulus=2**48,
                baseline_seconds=recording.duration(Phase.BASELINE),
                sample_seconds=recording.duration(Phase.SAMPLE),
                purge_seconds=recording.duration(Phase.PURGE),
            )
        except ValueError as error:
            raise UserError(f"This recording cannot be replayed: {error}.") from error

    def readings(self, phase: Phase | None) -> Readings:
        values = self._recording.values
        if phase is None:
            return repeat((self._period, values[0].tolist()))
        rows = self._recording.rows(phase)
        return zip(self._advances[rows].tolist(), values[rows].tolist(), strict=True)
