"""Whether the instrument is fit to take the next breath, and how each sensor is doing."""

import math
import time
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from device.link.link import Link
from device.messages import Message, listed
from device.profile import Phase
from device.recording import Recording
from engine.signals.grid import clean_air
from engine.signals.response import block_means, noise, response, swing

RECOVERED = 0.9
_NOISES = 4
_FEWEST_FRAMES = 6
_NOISE_FRAMES = 60
_FLAT_FRAMES = 50
_MOST_FRAMES = 20_000
_PACE_TOLERANCE = 0.08
_PATIENT_PURGES = 5


class Health(StrEnum):
    SOUND = auto()
    SETTLING = auto()
    FLAT = auto()
    AT_LIMIT = auto()
    MISSING = auto()


@dataclass(frozen=True)
class Obstacle:
    title: str
    advice: str
    may_override: bool = True


def _latest(recording: Recording, seconds: float) -> np.ndarray:
    assert recording.time is not None
    start = int(np.searchsorted(recording.time, recording.time[-1] - seconds))
    return recording.values[max(min(start, len(recording.time) - _FEWEST_FRAMES), 0) :]


def health(recording: Recording) -> list[Health]:
    """By the latest readings, of a test or between tests."""
    profile = recording.profile
    assert profile
    if not len(recording.values):
        return [Health.SOUND] * len(recording.sensors)
    values = _latest(recording, profile.steady_seconds)
    limit = profile.steady_percent / 100 * np.abs(block_means(values, 1)[0])
    # From a slow instrument's few frames, the noise would often come out too low.
    jitter = noise(recording.values[-max(len(values), _NOISE_FRAMES) :])
    moving = swing(values, 3) > np.maximum(limit, _NOISES * jitter)
    sample = recording.values[slice(0) if recording.phase is None else recording.rows(Phase.SAMPLE)]
    sample = sample[:: 1 + len(sample) // 1000]
    flat = (sample == sample[:1]).all(0) & (len(sample) >= _FLAT_FRAMES)
    verdicts = []
    for column, sensor in enumerate(recording.sensors):
        last = values[-_FEWEST_FRAMES:, column]
        low, high = sensor.limits
        signs = {
            Health.MISSING: np.isnan(last).all(),
            Health.AT_LIMIT: not sensor.climate and ((last <= low) | (last >= high)).all(),
            Health.FLAT: not sensor.climate and flat[column],
            Health.SETTLING: not sensor.climate and recording.phase is None and moving[column],
        }
        verdicts.append(next((verdict for verdict, holds in signs.items() if holds), Health.SOUND))
    return verdicts


def describe_health(recording: Recording, verdicts: list[Health]) -> str:
    names = recording.sensor_names
    faults = [
        Message(f"signals.health.{verdict}", sensors=listed(ill, 3), count=len(ill))
        for verdict in reversed(Health)
        if verdict is not Health.SOUND
        and (ill := [name for name, v in zip(names, verdicts, strict=True) if v is verdict])
    ]
    return Message("signals.between_faults").join(faults)


class Recovery:
    """How far the slowest gas sensor has come back from a breath, from 0 to 1."""

    def __init__(self, test: Recording) -> None:
        assert test.time is not None and test.phase is not None
        rows = slice(None, None, 1 + len(test.values) // _MOST_FRAMES)  # the window waits for this
        test = replace(test, values=test.values[rows], time=test.time[rows], phase=test.phase[rows])
        self._level, self._response = clean_air(test), np.abs(response(test))
        baseline = test.values[test.rows(Phase.BASELINE)]
        self._noise = _NOISES * noise(baseline) if len(baseline) > 2 else 0 * self._level
        gas = np.array([not sensor.climate for sensor in test.sensors])
        self._watched = gas & (self._response > 2 * self._noise) & ~np.isnan(self._level)

    def share(self, recording: Recording) -> float:
        if not len(recording.values):
            return 0.0
        left = np.abs(block_means(_latest(recording, 0), 1)[0] - self._level) - self._noise
        shares = np.nan_to_num(left[self._watched] / self._response[self._watched])
        return float(np.clip(1 - shares.max(initial=0), 0, 1))


class Readiness:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._after: Recording | None = None
        self._recovery: Recovery | None = None
        self._since = 0.0

    def _recovering(self, recent: Recording, steady: bool) -> Obstacle | None:
        test, profile = self.link.last_test, self.link.profile
        if test is not self._after:
            self._after, self._since = test, time.monotonic()
            self._recovery = Recovery(test) if test and test.sensors == profile.sensors else None
        if not self._recovery:
            return None
        share = self._recovery.share(recent)
        # A level that stays put long after the purge is the new clean air.
        settled_elsewhere = (
            steady and time.monotonic() - self._since > _PATIENT_PURGES * profile.purge_seconds
        )
        if share >= RECOVERED or settled_elsewhere:
            self._recovery = None
            return None
        return Obstacle(
            Message("signals.recovering", share=share),
            Message("signals.last_breath_remains", share=RECOVERED),
        )

    def obstacle(self) -> Obstacle | None:
        link, profile, recent = self.link, self.link.profile, self.link.recent()
        assert recent.time is not None
        speed = link.frame_rate.clock_speed
        if speed and abs(speed - 1) > _PACE_TOLERANCE and link.is_real_time:
            advice = Message("signals.clock_differs", speed=speed)
            return Obstacle(Message("signals.other_rate"), advice, may_override=False)
        rate = link.frame_rate.rate_hz or 0
        if speed and not profile.wire.clock and not 0.7 < rate / profile.rate_hz < 3:
            advice = Message("signals.rate_differs", rate=rate, expected=profile.rate_hz)
            return Obstacle(Message("signals.other_rate"), advice)
        if (left := link.running_since + profile.warm_up_seconds - time.monotonic()) > 0:
            minutes, seconds = divmod(math.ceil(left), 60)
            return Obstacle(
                Message("signals.warming_up", minutes=minutes, seconds=seconds),
                Message("signals.keep_on_clean_air"),
            )
        watched = -recent.time[0] if len(recent.time) else 0
        enough = watched >= profile.steady_seconds - 2 * recent.period
        verdicts = health(recent)
        if obstacle := self._recovering(recent, enough and Health.SETTLING not in verdicts):
            return obstacle
        if faults := describe_health(recent, verdicts):
            settling = set(verdicts) <= {Health.SOUND, Health.SETTLING}
            return Obstacle(
                Message("signals.not_steady" if settling else "signals.check_sensors"),
                Message("signals.sensor_faults", faults=faults),
            )
        watching = Obstacle(Message("signals.watching"), Message("signals.keep_on_clean_air"))
        return None if enough else watching
