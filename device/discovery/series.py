"""Recognises cycles, countdowns, counters and clocks in a field's successive values."""

from collections.abc import Sequence

import numpy as np

from device.profile import MAX_SENSORS

TICKS_PER_SECOND = (1, 1000, 1_000_000)
_FEWEST_STEPS = 4


def takes_turns(column: Sequence[str]) -> bool:
    """It is constant, or goes through the same values again and again. A line may be lost."""
    if (period := len(set(column))) == 1:
        return True
    cells = np.array(column)
    return bool(
        len(column) >= 2 * period
        and np.mean(cells[period:] == cells[:-period]) >= 0.8
        and np.mean(cells[1:] != cells[:-1]) >= 0.8
    )


def changing_columns(rows: Sequence[Sequence[float]]) -> np.ndarray:
    values = np.nan_to_num(np.array(rows, float)).clip(-1e150, 1e150)
    return values[:, (values != values[0]).any(0)]


def interleaved_sensors(rows: Sequence[Sequence[float]]) -> int:
    """How many sensors take turns in these rows. Each is more like itself than like the next."""
    values = changing_columns(rows[-3 * MAX_SENSORS :])[:, :16]
    if not values.size:
        return 1
    next_step = np.abs(np.diff(values, axis=0)).mean(0)
    noise = 0.004 * np.abs(values).mean(0)  # a few steps as small as this may repeat by chance
    ratios = {
        lag: np.median((np.abs(values[lag:] - values[:-lag]).mean(0) + noise) / next_step)
        for lag in range(2, min(len(values) // 2, len(values) - _FEWEST_STEPS) + 1)
    }
    if (best := min(ratios.values(), default=1)) > 0.3:
        return 1
    # Every multiple of the period fits about as well.
    return next(lag for lag, ratio in ratios.items() if ratio <= min(3 * best + 0.01, 0.3))


def ramp_step(column: np.ndarray) -> float:
    """The step by which its latest values all rise or fall; 0 if there is no such step."""
    steps = np.diff(column[-6:])
    return float(steps[0]) if len(steps) > 1 and np.allclose(steps, steps[0]) else 0.0


def is_counter(column: np.ndarray) -> bool:
    steps = np.diff(column)
    # It may wrap or skip a lost frame, but a sensor that is warming up also stalls.
    return len(steps) >= _FEWEST_STEPS and np.mean(steps == 1) >= 0.75 and bool(steps.all())


def ticks_per_second(column: np.ndarray, rate_hz: float) -> int | None:
    """Of a clock that ticks at least once a frame."""
    steps = np.diff(column)
    if len(steps) < _FEWEST_STEPS or not (usual := float(np.median(steps))) > 0:
        return None
    if np.mean(np.abs(steps - usual) <= 0.3 * usual) < 0.75 or not steps.all():
        return None
    return next((hz for hz in TICKS_PER_SECOND if abs(usual * rate_hz / hz - 1) < 0.15), None)


def tells_seconds(column: np.ndarray, rate_hz: float) -> bool:
    """It rises by whole seconds, which several frames may share."""
    steps = np.diff(column)
    seconds = len(steps) / rate_hz
    return seconds > 2 and set(steps) == {0, 1} and abs(steps.sum() - seconds) <= 1
