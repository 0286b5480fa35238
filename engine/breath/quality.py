"""Why a recording must not be scored. docs/methods.md gives the limits in words."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from device.profile import Phase, Sensor
from device.recording import Recording
from engine.breath.exposure import is_baseline_unsteady, late_onset, responding
from engine.breath.grid import Grid, clean_air, sensor_columns
from engine.words import fold, listed

_LONGEST_GAP = 0.01
_ALL_GAPS = 0.03
_LENGTH_TOLERANCE = 0.05
_MOST_EXCESS = 1.2
_CLIPPED_SHARE = 0.02
_PLATEAU_ROWS = 10
_PLATEAU_CONTRAST = 10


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
    gappy, flat, saturated = [], [], []
    for column in columns:
        sensor, present = recording.sensors[column], ~np.isnan(sample[:, column])
        readings = sample[present, column]
        if np.isnan(levels[column]) or _has_gaps(elapsed[used][present], seconds, recording.period):
            gappy.append(sensor.name)
        elif sensor.climate:
            continue
        elif _at_range_end(readings, sensor) or _is_clipped(readings):
            saturated.append(sensor.name)
        elif np.ptp(readings) == 0:
            flat.append(sensor.name)
    whose = "all sensors" if len(gappy) == len(columns) else listed(gappy)
    problems = [
        (gappy, Flaw.GAPS, f"The recording has gaps: readings of {whose} are missing."),
        (flat, Flaw.FLAT, f"Flat sensor: {listed(flat)} did not change during the sample."),
        (saturated, Flaw.SATURATED, f"Saturated sensor: {listed(saturated)} hit a limit."),
    ]
    findings = [Finding(flaw, message) for sensors, flaw, message in problems if sensors]
    gas = [column for column in columns if not recording.sensors[column].climate]
    return findings or list(filter(None, [_badly_exposed(recording, gas) if gas else None]))


def _badly_exposed(recording: Recording, gas: list[int]) -> Finding | None:
    if not (answered := responding(recording, gas)):
        return Finding(
            Flaw.NO_BREATH, "No sensor responded, so no breath reached them. Was the bag connected?"
        )
    if is_baseline_unsteady(recording, answered):
        message = (
            "The baseline was not steady: the breath came early, or the last one had not left."
        )
        return Finding(Flaw.UNSTEADY_BASELINE, message)
    if seconds := late_onset(recording, answered):
        return Finding(
            Flaw.LATE_ONSET, f"The breath came late: about {seconds:.0f} s into the sample."
        )
    return None


def misfit(recording: Recording, grid: Grid | None = None) -> Finding | None:
    """Why a recording cannot be put on a grid at all."""
    return (grid and _other_sensors(recording, grid)) or _wrong_length(recording, grid)


def _other_sensors(recording: Recording, grid: Grid) -> Finding | None:
    present = set(map(fold, recording.sensor_names))
    known = set(map(fold, grid.sensors + grid.unused_sensors))
    missing = [name for name in grid.sensors if fold(name) not in present]
    extra = [name for name in recording.sensor_names if fold(name) not in known]
    parts = [
        f"{verb} {listed(names)}" for verb, names in (("lacks", missing), ("has", extra)) if names
    ]
    if not parts:
        return None
    message = f"The sensors are not the model's: the recording {'; it '.join(parts)}."
    return Finding(Flaw.OTHER_SENSORS, message)


def _wrong_length(recording: Recording, grid: Grid | None) -> Finding | None:
    def cut_short(detail: str) -> Finding:
        parts = [f"The recording was cut short: {detail}.", recording.interruption]
        return Finding(Flaw.CUT_SHORT, " ".join(filter(None, parts)))

    seconds, period = recording.duration(Phase.SAMPLE), recording.period
    rows = round(seconds / period)
    if rows < 2:
        return cut_short("it holds no sample")
    planned = recording.profile.sample_seconds if recording.profile else 0
    modelled = (grid.seconds or 0) if grid and grid.by_clock(recording) else 0
    if seconds < (needed := max(planned, modelled)) - 1.5 * period:
        return cut_short(f"{seconds:.1f} s of sample, where {needed:.1f} s are needed")
    if modelled and seconds > _MOST_EXCESS * modelled:
        message = (
            f"The sample lasts {seconds:.0f} s, where the model's lasted {modelled:.0f} s. Does it "
            "lack its phase column, or count time in another unit?"
        )
        return Finding(Flaw.TOO_LONG, message)
    if grid is None or grid.by_clock(recording):
        return None
    # Without a clock, the length is all that tells a whole recording from a part.
    if rows < grid.fewest_rows * (1 - _LENGTH_TOLERANCE):
        return cut_short(f"{rows} rows, where the model's had {grid.fewest_rows} or more")
    if rows > grid.most_rows * (1 + _LENGTH_TOLERANCE):
        message = f"The recording has {rows} rows, where the model's had {grid.most_rows} at most."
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
    arrives as fast as it rose. The level that a recording starts at is rest, however long it lasts.
    """
    levels, counts = np.unique(readings, return_counts=True)
    plateau = max(_PLATEAU_ROWS, _CLIPPED_SHARE * len(readings))
    return len(levels) > 1 and any(
        counts[end] >= max(plateau, _PLATEAU_CONTRAST * counts[beside])
        and counts[beside] <= 2 * np.median(counts) + 1
        and levels[end] != readings[0]
        for end, beside in ((0, 1), (-1, -2))
    )
