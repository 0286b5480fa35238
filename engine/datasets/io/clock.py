"""A recording's clock: which column it is, and the seconds that it gives each row."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from device.messages import Message
from device.recording import TIME_DECIMALS
from engine.base.text import fold
from engine.datasets.io.table import Table

_TIME = re.compile(r"time|elapsed|epoch|clock|zeit|tiempo|时间|^(temps|ts)\b|^t\s*[\[(/_]\s*m?s")
_TIME_UNIT = re.compile(
    r"(?:^|[^a-z]|time)(ms|msec|millis(?:econds)?|us|μs|micros|s|secs?|seconds|min|minutes|h|hours)\W*$"
)
_SECONDS_PER_UNIT = {"ms|mil": 1e-3, "us|μs|mic": 1e-6, "min": 60, "h": 3600}
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e11
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)\s*([ap]m)?", re.IGNORECASE)
_FEWEST_RISING = 0.8
_DAY = 86_400

Note = Callable[[str], None]
Series = tuple[np.ndarray, np.ndarray]
"""One channel's rising times, and its readings."""


def has_clock_column(table: Table) -> bool:
    return any(_is_named_clock(table, column) for column in range(len(table.header)))


def clock_columns(table: Table) -> list[int]:
    """The columns with a clock's name, and then any others that hold times of day."""
    columns = range(len(table.header))
    named = [column for column in columns if _is_named_clock(table, column)]
    timed = (c for c in columns if all(_TIME_OF_DAY.search(str(x)) for x in table.cells[:3, c]))
    return named + [column for column in timed if column not in named]


def _is_named_clock(table: Table, column: int) -> bool:
    name = table.header[column].lower()
    if name == "t":  # or temperature
        return table.is_numeric(column) and counts_time(table.numbers([column])[:, 0], 0.25)
    # One letter, such as H or S, is more likely a sensor than a unit of time.
    return bool(_TIME.search(name) or (len(name) > 1 and _TIME_UNIT.match(name)))


def counts_time(values: np.ndarray, jitter: float) -> bool:
    """Whether values rise more evenly than any sensor's. They may repeat, or start again."""
    steps = np.diff(values)
    rises, falls = steps[steps > 0], steps[steps < 0]
    if len(rises) < 4 or np.isnan(steps).any():
        return False
    if values.min() > _EPOCH_SECONDS and not len(falls) and np.ptp(values) < 1e-3 * values[0]:
        return True
    usual = np.median(rises)
    steady = len(rises) >= _FEWEST_RISING * len(steps) and (falls < -2 * usual).all()
    return bool(steady and np.quantile(np.abs(rises / usual - 1), 0.9) < jitter)


def seconds_in(table: Table, column: int) -> np.ndarray:
    """Each row's seconds since the first row, as stamped; NaN where the column tells none."""
    if not table.is_numeric(column):
        cells = table.text(column)
        untimed = [row for row, cell in enumerate(cells) if not _TIME_OF_DAY.search(cell)]
        if 0 < 2 * len(untimed) < len(cells):
            raise table.cell_error("no_time", untimed[0], column)
        return times_of_day(cells)
    match = _TIME_UNIT.search(table.header[column].lower())
    unit = match[1] if match else fold(table.unit(column))
    stamps = table.numbers([column])[:, 0]
    if 0 < (empty := np.flatnonzero(np.isnan(stamps))).size < len(stamps):
        raise table.cell_error("no_time", empty[0], column)
    if not unit and _counts_days(stamps):
        return np.round((stamps - stamps[0]) * _DAY, 3)
    unit = unit or "ms" * bool(stamps[0] > _EPOCH_MILLISECONDS)
    factor = next((f for start, f in _SECONDS_PER_UNIT.items() if re.match(start, unit)), 1)
    return np.round((stamps - stamps[0]) * factor, TIME_DECIMALS)


def _counts_days(stamps: np.ndarray) -> bool:
    """A spreadsheet's dates of this century, in steps that as seconds would be over 1 kHz."""
    return bool(36_526 < stamps[0] < 73_050 and 0 < np.ptp(stamps) < 9e-4 * (len(stamps) - 1))


def times_of_day(cells: Sequence[str]) -> np.ndarray:
    """Seconds since the first cell. The date is ignored, as its order would be a guess."""
    seconds = np.unwrap([_time_of_day(cell) for cell in cells], period=_DAY)
    return np.round(seconds - seconds[0], TIME_DECIMALS)


def _time_of_day(cell: str) -> float:
    if not (match := _TIME_OF_DAY.search(cell)):
        return np.nan
    hour, half = int(match[1]), (match[4] or "").lower()
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    return 3600 * hour + 60 * int(match[2]) + float(match[3].replace(",", "."))


def runs_backwards(seconds: np.ndarray) -> bool:
    steps = np.diff(seconds)
    return bool((steps <= 0).all() and np.sum(steps < 0) > 3)


def best_clock(clocks: Sequence[np.ndarray], note: Note) -> np.ndarray | None:
    """The first that rises in every row, or else the first that only repeats stamps."""
    for seconds in clocks:
        if (np.diff(seconds) > 0).all():
            return seconds
    for seconds in clocks:
        steps = np.diff(seconds)
        if (steps >= 0).all() and np.count_nonzero(steps) > 1:
            spread = _with_repeats_spread(seconds)
            if (np.diff(spread) > 0).all():
                note(Message("files.note.shared_stamps"))
                return spread
    if any((np.diff(seconds) < 0).any() for seconds in clocks):
        note(Message("files.note.clock_jumps"))
    elif clocks:
        note(Message("files.note.clock_stands"))
    return None


def _with_repeats_spread(seconds: np.ndarray) -> np.ndarray:
    """Rows of one stamp share the time up to the next, unless that would close a gap."""
    stamps, firsts, counts = np.unique(seconds, return_index=True, return_counts=True)
    steps = np.diff(stamps) / counts[:-1]
    usual = np.quantile(steps, 0.5, method="lower")
    steps = np.append(np.where(steps < 2 * usual, steps, usual), usual)
    if np.median(counts) > counts[0]:  # it began within a tick of a coarse clock
        steps[0] = min(steps[0], usual)
        stamps[0] = stamps[1] - counts[0] * steps[0]
    within = np.arange(len(seconds)) - np.repeat(firsts, counts)
    spread = np.repeat(stamps, counts) + within * np.repeat(steps, counts)
    return np.round(spread - spread[0], TIME_DECIMALS)


def on_one_clock(channels: Sequence[Series]) -> tuple[np.ndarray, np.ndarray]:
    """The times of the channel with the most readings, and (times, channels) of values.

    A reading counts for the nearest of those times, and a slower channel is interpolated.
    """
    clock = max((times for times, _ in channels), key=len)
    half_step = np.median(np.diff(clock)) / 2 if len(clock) > 1 else np.inf
    values = np.full((len(clock), len(channels)), np.nan)
    for column, (times, readings) in enumerate(channels):
        if len(times) == len(clock) and (np.abs(times - clock) < 2 * half_step).all():
            values[:, column] = readings
        elif len(times):
            nearest = clock[np.searchsorted((clock[1:] + clock[:-1]) / 2, times)]
            times = np.where(np.abs(nearest - times) <= half_step, nearest, times)
            values[:, column] = np.interp(clock, times, readings, left=np.nan, right=np.nan)
    return clock, values
