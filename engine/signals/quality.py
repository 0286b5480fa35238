"""Finds the flaws for which a recording is not scored. docs/methods.md gives the limits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from device.messages import Message, listed, sentences
from device.profile import Phase, Profile, Sensor
from device.recording import Recording
from engine.base.text import fold
from engine.signals.exposure import is_baseline_unsteady, late_onset, responding
from engine.signals.grid import Grid, clean_air, sensor_columns

_LONGEST_GAP = 0.01
_ALL_GAPS = 0.03
_LENGTH_TOLERANCE = 0.05
_MOST_EXCESS = 1.2
_CLIPPED_SHARE = 0.02
_PLATEAU_ROWS = 10
_PLATEAU_CONTRAST = 10
_PLATEAU = "plateau"
_FEWEST_USUAL, _USUAL, _USUAL_HINTS = 3, 0.5, 0.05
"""Without a stated range a plateau or a faint response only hints at a flaw."""


class Flaw(StrEnum):
    OTHER_SENSORS = "other sensors"
    CUT_SHORT = "cut short"
    TOO_LONG = "too long"
    GAPS = "gaps"
    FLAT = "flat sensor"
    SATURATED = "saturated sensor"
    NO_BREATH = "missing breath"
    LATE_ONSET = "late onset"
    UNSTEADY_BASELINE = "moving baseline"


@dataclass(frozen=True)
class Finding:
    flaw: Flaw
    message: str
    signs: tuple[str, ...] = ()
    """What was seen, and in which sensor, where that may be an instrument's own way."""


def usual_signs(findings: Sequence[list[Finding]]) -> tuple[str, ...]:
    """Of these recordings, each with its findings."""
    hints = (_PLATEAU, Flaw.NO_BREATH)
    counts = Counter(sign for each in findings for finding in each for sign in finding.signs)
    return tuple(
        sorted(
            sign
            for sign, count in counts.items()
            if count >= _FEWEST_USUAL
            and count >= len(findings) * (_USUAL_HINTS if sign.startswith(hints) else _USUAL)
        )
    )


def inspect(recording: Recording, grid: Grid | None = None) -> list[Finding]:
    """What is wrong with a recording: in itself, and for a model with this grid."""
    if finding := misfit(recording, grid):
        return [finding]
    columns = sensor_columns(recording, grid.sensors if grid else tuple(recording.sensor_names))
    elapsed = recording.elapsed(Phase.SAMPLE)
    seconds = recording.duration(Phase.SAMPLE)
    if grid and grid.by_clock(recording):
        seconds = min(seconds, grid.seconds or seconds)
    used = elapsed < seconds
    sample, levels = recording.values[recording.rows(Phase.SAMPLE)][used], clean_air(recording)
    gappy, flat, saturated, plateaus = [], [], [], []
    usual = grid.usual if grid else ()
    for column in columns:
        sensor, present = recording.sensors[column], ~np.isnan(sample[:, column])
        readings = sample[present, column]
        if np.isnan(levels[column]) or _has_gaps(elapsed[used][present], seconds, recording.period):
            gappy.append(sensor.name)
        elif sensor.climate:
            continue
        elif _at_range_end(readings, sensor):
            saturated.append(sensor.name)
        elif _is_clipped(readings) and _sign(_PLATEAU, sensor.name) not in usual:
            saturated.append(sensor.name)
            plateaus.append(_sign(_PLATEAU, sensor.name))
        elif np.ptp(readings) == 0 and _sign(Flaw.FLAT, sensor.name) not in usual:
            flat.append(sensor.name)
    findings = []
    if gappy:
        message = Message("signals.gaps", sensors=listed(gappy))
        if len(gappy) == len(columns):
            message = Message("signals.gaps_in_all")
        findings.append(Finding(Flaw.GAPS, message))
    if flat:
        message = Message("signals.flat", sensors=listed(flat))
        findings.append(Finding(Flaw.FLAT, message, tuple(_sign(Flaw.FLAT, n) for n in flat)))
    if saturated:
        message = Message("signals.saturated", sensors=listed(saturated))
        findings.append(Finding(Flaw.SATURATED, message, tuple(plateaus)))
    gas = [column for column in columns if not recording.sensors[column].climate]
    return findings or list(filter(None, [_badly_exposed(recording, gas, usual) if gas else None]))


def _sign(seen: str, sensor: str) -> str:
    return f"{seen} {fold(sensor)}"


def _badly_exposed(recording: Recording, gas: list[int], usual: tuple[str, ...]) -> Finding | None:
    if not (answered := responding(recording, gas)):
        unranged = not any(np.isfinite(recording.sensors[n].limits).any() for n in gas)
        signs = (Flaw.NO_BREATH,) * unranged
        message = Message("signals.no_breath")
        return None if set(signs) & set(usual) else Finding(Flaw.NO_BREATH, message, signs)
    if Flaw.UNSTEADY_BASELINE not in usual and is_baseline_unsteady(recording, answered):
        message = Message("signals.unsteady_baseline")
        return Finding(Flaw.UNSTEADY_BASELINE, message, (Flaw.UNSTEADY_BASELINE,))
    if Flaw.LATE_ONSET not in usual and (seconds := late_onset(recording, answered)):
        message = Message("signals.late_onset", seconds=seconds)
        return Finding(Flaw.LATE_ONSET, message, (Flaw.LATE_ONSET,))
    return None


def misfit(recording: Recording, grid: Grid | None = None) -> Finding | None:
    """Why a recording cannot be put on a grid at all."""
    return (grid and _other_sensors(recording.sensor_names, grid)) or _wrong_length(recording, grid)


def cannot_fit(profile: Profile, grid: Grid) -> str | None:
    """Why no test under this profile will go on the grid."""
    if finding := _other_sensors([sensor.name for sensor in profile.sensors], grid):
        return finding.message
    seconds, needed = profile.sample_seconds, grid.seconds
    if needed and not needed - 1.5 / profile.rate_hz <= seconds <= _MOST_EXCESS * needed:
        return Message("signals.other_sample_length", seconds=seconds, needed=needed)
    return None


def _other_sensors(names: Sequence[str], grid: Grid) -> Finding | None:
    present = set(map(fold, names))
    known = set(map(fold, grid.sensors + grid.unused_sensors))
    missing = [name for name in grid.sensors if fold(name) not in present]
    extra = [name for name in names if fold(name) not in known]
    if missing and extra:
        message = Message("signals.other_sensors", missing=listed(missing), extra=listed(extra))
    elif missing:
        message = Message("signals.sensors_missing", missing=listed(missing))
    elif extra:
        message = Message("signals.sensors_extra", extra=listed(extra))
    else:
        return None
    return Finding(Flaw.OTHER_SENSORS, message)


def _wrong_length(recording: Recording, grid: Grid | None) -> Finding | None:
    def cut_short(message: str) -> Finding:
        return Finding(Flaw.CUT_SHORT, sentences(message, recording.interruption))

    seconds, period = recording.duration(Phase.SAMPLE), recording.period
    rows = round(seconds / period)
    if rows < 2:
        return cut_short(Message("signals.no_sample"))
    planned = recording.profile.sample_seconds if recording.profile else 0
    modelled = (grid.seconds or 0) if grid and grid.by_clock(recording) else 0
    if seconds < (needed := max(planned, modelled)) - 1.5 * period:
        return cut_short(Message("signals.too_few_seconds", seconds=seconds, needed=needed))
    if modelled and seconds > _MOST_EXCESS * modelled:
        message = Message("signals.too_many_seconds", seconds=seconds, modelled=modelled)
        return Finding(Flaw.TOO_LONG, message)
    if grid is None or grid.by_clock(recording):
        return None
    # Without a clock, the length is all that tells a whole recording from a part.
    if rows < grid.fewest_rows * (1 - _LENGTH_TOLERANCE):
        return cut_short(Message("signals.too_few_rows", rows=rows, fewest=grid.fewest_rows))
    if rows > grid.most_rows * (1 + _LENGTH_TOLERANCE):
        message = Message("signals.too_many_rows", rows=rows, most=grid.most_rows)
        return Finding(Flaw.TOO_LONG, message)
    return None


def _has_gaps(times: np.ndarray, seconds: float, period: float) -> bool:
    silences = np.diff(times, prepend=-period, append=seconds) - period
    silences = silences[silences > 0.9 * period]
    longest, total = silences.max(initial=0), silences.sum()
    return bool(
        longest > np.clip(1.5 * period, _LONGEST_GAP * seconds, _ALL_GAPS * seconds)
        or total > _ALL_GAPS * seconds
    )


def _at_range_end(readings: np.ndarray, sensor: Sensor) -> bool:
    low, high = sensor.limits
    return bool(np.mean((readings <= low) | (readings >= high)) >= _CLIPPED_SHARE)


def _is_clipped(readings: np.ndarray) -> bool:
    """Saturation where the range is unknown.

    A rounded peak dwells on its next level nearly as long as on its top one. A clipped peak
    arrives as fast as it rose. Rest, however long it lasts, is no peak: that is the end of the
    range that lies nearer to where the recording starts.
    """
    levels, counts = np.unique(readings, return_counts=True)
    end, beside = (-1, -2) if readings[0] < (levels[0] + levels[-1]) / 2 else (0, 1)
    plateau = max(_PLATEAU_ROWS, _CLIPPED_SHARE * len(readings))
    there = readings == levels[end]
    return bool(
        len(levels) > 1
        and np.sum(there[1:] & there[:-1]) >= counts[end] / 2  # noise only touches a limit
        and counts[end] >= max(plateau, _PLATEAU_CONTRAST * counts[beside])
        and counts[beside] <= 2 * np.median(counts) + 1
    )
