import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from device.profile import Phase
from engine.signals.readiness import Health, Readiness, Recovery, health
from tests.filing import breath

TEST = breath()


def between_tests(rows, recording=TEST):
    times = recording.time[rows]
    return replace(recording, values=recording.values[rows], time=times - times[-1], phase=None)


def obstacle(recent, last_test=None, speed=None, **profile):
    link = SimpleNamespace(
        profile=replace(TEST.profile, **profile),
        recent=lambda: recent,
        last_test=last_test,
        running_since=time.monotonic(),
        frame_rate=SimpleNamespace(clock_speed=speed, rate_hz=7.5),
        is_real_time=True,
    )
    return Readiness(link).obstacle()


def test_what_stands_in_the_way_of_a_test():
    clean = between_tests(slice(150))
    assert obstacle(clean) is obstacle(clean, TEST, 1.02) is None
    assert obstacle(clean, warm_up_seconds=90).title == "Warming up: 1:30"
    assert "Watching" in obstacle(between_tests(slice(20))).title
    assert obstacle(between_tests(slice(840, 990))).title == "Not steady yet"
    assert obstacle(between_tests(slice(840, 990)), TEST).title.startswith("Recovering: 6")
    assert not obstacle(clean, speed=1.3).may_override


def test_recovery_rises_through_the_purge():
    purge, recovery = TEST.rows(Phase.PURGE), Recovery(TEST)
    shares = [
        recovery.share(between_tests(slice(end))) for end in range(purge.start, purge.stop, 50)
    ]
    assert (
        shares == sorted(shares)
        and shares[0] < 0.05
        and shares[-1] == pytest.approx(0.85, abs=0.08)
    )


def test_each_sensors_health():
    values = TEST.values.copy()
    values[:, :3] = np.nan, 5, 1.2
    assert health(replace(TEST, values=values))[:4] == [
        Health.MISSING,
        Health.AT_LIMIT,
        Health.FLAT,
        Health.SOUND,
    ]


def test_noise_in_a_short_window_is_not_taken_for_movement():
    brief = replace(TEST, profile=replace(TEST.profile, steady_seconds=0.5))
    verdicts = [health(between_tests(slice(end), brief)) for end in range(40, 150)]
    assert sum(Health.SETTLING in each for each in verdicts) <= 1
