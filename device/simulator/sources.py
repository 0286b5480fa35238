"""The simulator's sources of readings: the synthetic array, or a recording."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import Protocol

import numpy as np

from device.errors import UserError
from device.messages import Message
from device.profile import Phase, Profile
from device.recording import Origin, Recording
from device.simulator.sensor_array import SensorArray

Readings = Iterator[tuple[float, list[float]]]
"""Seconds since the frame before, and the frame's values."""

_CLOCKLESS_SECONDS = 90
_MICROSECONDS = 1_000_000
_STEADY_SECONDS = 1


class Source(Protocol):
    profile: Profile
    origin: Origin
    binding: bool

    def readings(self, phase: Phase | None) -> Readings:
        """The frames of a phase, or with None those between tests."""


class Synthetic:
    """A new person for each test, diseased or not at the toss of a coin."""

    binding = False

    def __init__(self, seed: int | None = None, profile: Profile | None = None) -> None:
        """A profile may change the format, the rate and the phases, and repeat the 13 sensors."""
        self._rng = np.random.default_rng(seed)
        self.profile = replace(
            profile or SensorArray.profile, steady_seconds=_STEADY_SECONDS, warm_up_seconds=0
        )
        self._array = SensorArray(self._rng, rate_hz=self.profile.rate_hz)
        self._columns = np.arange(len(self.profile.sensors)) % len(SensorArray.profile.sensors)
        self.origin = self._array.origin

    def readings(self, phase: Phase | None) -> Readings:
        if phase is Phase.SAMPLE:
            self._array.inhale(diseased=self._rng.random() < 0.5)
        else:
            self._array.flush(at_once=phase is not Phase.PURGE)  # so that nobody waits in the demo
        rate = self.profile.rate_hz
        while True:
            for values in self._array.read(1 + int(rate / 50))[:, self._columns].tolist():
                yield 1 / rate, values


class Replay:
    """Plays each phase of a recording once, to the frame, and then waits for the next command."""

    binding = True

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
                sensors=tuple(replace(s, field="", scale=1, offset=0) for s in recording.sensors),
                steady_seconds=0,
                rate_hz=1 / recording.period,
                clock_hz=_MICROSECONDS,
                clock_modulus=2**48,
                baseline_seconds=recording.duration(Phase.BASELINE),
                sample_seconds=recording.duration(Phase.SAMPLE),
                purge_seconds=recording.duration(Phase.PURGE),
            )
        except ValueError as error:
            raise UserError(Message("link.not_replayable", cause=error)) from error

    def readings(self, phase: Phase | None) -> Readings:
        values = self._recording.values
        if phase is None:
            return repeat((self._period / _MICROSECONDS, values[0].tolist()))
        rows = self._recording.rows(phase)
        return zip(
            (self._advances[rows] / _MICROSECONDS).tolist(), values[rows].tolist(), strict=True
        )
