from dataclasses import replace

import numpy as np
import pytest

from device.link.clock import ArrivalClock, InstrumentClock
from device.profile import load_profile


def profile(rate, **others):
    return replace(
        load_profile(), **{"rate_hz": rate, "clock_hz": None, "clock_modulus": None} | others
    )


def follow(ticks, arrivals=None, rate=1, **others):
    clock = InstrumentClock(profile(rate, **others), real_time=True)
    arrivals = np.arange(len(ticks)) / rate if arrivals is None else arrivals
    times = [clock.time_of(*pair) for pair in zip(ticks, arrivals, strict=True)]
    return [t and round(t * rate) for t in times], clock.restarts


@pytest.mark.parametrize(
    "ticks", [[254, 255, 0, 1], [998, 999, 0, 1], [32766, 32767, -32768, -32767]]
)
def test_a_wrap_needs_no_telling(ticks):
    assert follow(ticks) == ([1, 2, 3, 4], 0)


def test_one_corrupt_count_is_a_gap_and_two_in_step_a_restart():
    assert follow([500, 501, 52, 503, 503]) == ([1, 2, None, 4, None], 0)
    assert follow([10, 11, 42, 13], rate=10) == ([1, 2, None, 4], 0)
    assert follow([40000, 40001, 0, 1], clock_modulus=65536) == ([1, 2, None, 3], 1)


def test_a_short_counter_that_wraps_within_a_silence():
    ticks, arrivals = [10, 11, 711 % 256, 712 % 256], [0, 0.001, 0.72, 0.72]
    assert follow(ticks, arrivals, 1000, clock_modulus=256) == ([1, 2, 702, 703], 0)


@pytest.mark.parametrize("nominal", [0.1, 7.5, 1000])
@pytest.mark.parametrize("pace", [0.8, 1, 1.5])
def test_bunched_arrivals_are_spread_at_the_true_pace_and_a_silence_stays_a_gap(nominal, pace):
    rng, clock = np.random.default_rng(0), ArrivalClock(profile(nominal))
    count = int(max(60, 20 * nominal))
    true = np.arange(count) / (nominal * pace)
    true[count // 2 :] += (silence := 3 + 3 / nominal)
    reads = np.cumsum(rng.choice([0.015, 0.2], 100_000, p=[0.98, 0.02]))
    places, counts = np.unique(np.searchsorted(reads, true), return_counts=True)
    times = np.concatenate(
        [clock.times_of(n, reads[at]) for at, n in zip(places, counts, strict=True)]
    )
    steps = np.diff(times) * nominal
    assert np.flatnonzero(steps > 1.9).tolist() == [count // 2 - 1] and (steps > 0).all()
    assert np.abs(times - true).max() < 0.5 + 0.6 / nominal < silence
