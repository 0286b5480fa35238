"""Brings recordings to common sensors and one length, as one dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from device.profile import Phase
from device.recording import Recording
from engine.base.origins import common_origin
from engine.base.text import fold
from engine.datasets.dataset import Dataset, ImportOptions, Kind, Sample, checksum
from engine.datasets.io.units import base_unit
from engine.signals.grid import Grid, clean_air, on_grid, sensor_columns
from engine.signals.quality import Flaw, inspect, misfit, usual_signs

MAX_STEPS = 10_000
_SHORT_OF_USUAL = 0.9
_MOST_CUT_SHORT = 0.2
_MOST_MISSING = 0.5
_NOTED_FLAWS = (Flaw.FLAT, Flaw.SATURATED, Flaw.NO_BREATH, Flaw.LATE_ONSET, Flaw.UNSTEADY_BASELINE)


def gather_recordings(
    samples: Sequence[Sample], recordings: Sequence[Recording], options: ImportOptions
) -> Dataset:
    origin = common_origin({s.name: r.origin for s, r in zip(samples, recordings, strict=True)})
    kept = {sample.name: recording for sample, recording in zip(samples, recordings, strict=True)}
    left_out: list[tuple[str, str]] = []
    notes: list[str] = []
    absent: dict[str, tuple[str, ...]] = {}

    def leave_out(names: list[str], why: str) -> None:
        reason = Message(f"datasets.left_out.{why}")
        left_out.extend((name, reason) for name in names)
        for name in names:
            del kept[name]
        if not kept:
            raise UserError(
                Message("datasets.no_recording_left", names=listed(names), reason=reason)
            )

    leave_out([name for name, r in kept.items() if misfit(r)], "cut_short")
    if grid := options.grid:
        sensors = grid.sensors
        misfits = {name: found.flaw for name, r in kept.items() if (found := misfit(r, grid))}
        for flaw in dict.fromkeys(misfits.values()):
            leave_out([n for n in misfits if misfits[n] is flaw], f"misfit.{flaw.name.lower()}")
    else:
        _check_phases_alike(kept)
        _check_units_alike(kept)
        for why, names in _odd_lengths(kept).items():
            leave_out(names, why)
        sensors, unused = _common_sensors(kept, options.channels, notes, absent)
    missing = {name: _missing_share(recording, sensors) for name, recording in kept.items()}
    leave_out([n for n in kept if missing[n] > _MOST_MISSING], "sensor_missing")
    grid = grid or _common_grid(list(kept.values()), sensors, unused, notes)
    if bridged := [name for name in kept if missing[name] > 0]:
        count, share, files = len(bridged), max(missing[n] for n in bridged), listed(bridged)
        notes.append(Message("datasets.note.interpolated", count=count, share=share, names=files))
    findings = {name: inspect(recording, grid) for name, recording in kept.items()}
    # One flaw can hide another, which may be usual too.
    while not options.grid and (usual := usual_signs(list(findings.values()))):
        grid = replace(grid, usual=grid.usual + usual)
        findings = {name: found and inspect(kept[name], grid) for name, found in findings.items()}
    flaws = {name: {finding.flaw for finding in found} for name, found in findings.items()}
    for flaw in _NOTED_FLAWS:
        if flawed := [name for name in kept if flaw in flaws[name]]:
            notes.append(Message(f"datasets.note.kept.{flaw.name.lower()}", names=listed(flawed)))
    return Dataset(
        Kind.RECORDINGS,
        np.stack([on_grid(recording, grid) for recording in kept.values()]),
        sensors,
        tuple(replace(s, flawed=bool(flaws[s.name])) for s in samples if s.name in kept),
        grid,
        origin=origin,
        notes=tuple(notes),
        left_out=tuple(left_out),
        absent=tuple(absent.items()),
    )


def _durations(recordings: Sequence[Recording]) -> np.ndarray:
    """In seconds where every recording has a clock, and otherwise in rows."""
    clocked = all(recording.time is not None for recording in recordings)
    return np.array([r.duration(Phase.SAMPLE) / (1 if clocked else r.period) for r in recordings])


def _check_phases_alike(recordings: dict[str, Recording]) -> None:
    """Refuses a mix of files with and without phases, which a method would learn to tell apart."""
    phased, others = (
        [name for name, r in recordings.items() if bool(r.duration(Phase.BASELINE)) is marked]
        for marked in (True, False)
    )
    if phased and others:
        raise UserError(
            Message("datasets.phases_differ", phased=listed(phased, 3), others=listed(others, 3))
        )


def _check_units_alike(recordings: dict[str, Recording]) -> None:
    """Refuses Ω in one file and kΩ in another, which would pass for a response."""
    first: dict[str, tuple[str, str]] = {}
    for file, recording in recordings.items():
        for sensor in (sensor for sensor in recording.sensors if sensor.unit):
            other, unit = first.setdefault(fold(sensor.name), (file, sensor.unit))
            if base_unit(unit)[1] != base_unit(sensor.unit)[1]:
                ours = {"sensor": sensor.name, "unit": sensor.unit, "file": file}
                problem = Message(
                    "datasets.units_differ", other_unit=unit, other_file=other, **ours
                )
                raise UserError(problem)


def _odd_lengths(recordings: dict[str, Recording]) -> dict[str, list[str]]:
    """The odd ones among recordings of one length. Where lengths vary by design, none is odd."""
    durations = _durations(list(recordings.values()))
    ratios = durations / np.median(durations)
    usual = np.abs(ratios - 1) <= 1 - _SHORT_OF_USUAL
    if usual.mean() < 1 - _MOST_CUT_SHORT:
        return {}
    # Without a clock another length may be another rate, so only the far ones go.
    clocked = all(recording.time is not None for recording in recordings.values())
    names = np.array(list(recordings))
    short, long = ratios < (_SHORT_OF_USUAL if clocked else 0.5), clocked & (ratios > 2)
    return {"cut_short": names[short].tolist(), "too_long": names[long].tolist()}


def _common_sensors(
    recordings: dict[str, Recording],
    wanted: Sequence[str] | None,
    notes: list[str],
    absent: dict[str, tuple[str, ...]],
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The sensors that every recording has, and the others."""
    names: dict[str, str] = {}
    working: dict[str, set[str]] = {}
    for file, recording in recordings.items():
        sample = recording.values[recording.rows(Phase.SAMPLE)]
        usable = ~np.isnan(sample).all(0) & ~np.isnan(clean_air(recording))
        keys = [fold(name) for name in recording.sensor_names]
        names = dict(zip(keys, recording.sensor_names, strict=True)) | names
        working[file] = {key for key, has_values in zip(keys, usable, strict=True) if has_values}
    first = [fold(name) for name in next(iter(recordings.values())).sensor_names]
    order = list(dict.fromkeys([*first, *names]))
    if unknown := [name for name in wanted or () if fold(name) not in names]:
        known = listed(names.values(), 30)
        raise UserError(Message("datasets.unknown_channels", unknown=listed(unknown), names=known))
    chosen = [key for key in order if wanted is None or key in map(fold, wanted)]
    common = [key for key in chosen if all(key in keys for keys in working.values())]
    if not common:
        odd = min(working, key=lambda file: sum(len(working[file] & k) for k in working.values()))
        its_own = listed(recordings[odd].sensor_names)
        raise UserError(Message("datasets.no_common_sensor", file=odd, sensors=its_own))
    if unchosen := [names[key] for key in order if key not in chosen]:
        notes.append(Message("datasets.note.channels_not_chosen", names=listed(unchosen, 20)))
    for key in chosen:
        if lacking := [file for file, keys in working.items() if key not in keys]:
            absent[names[key]] = tuple(lacking)
            files = {"count": len(lacking), "names": listed(lacking, 3)}
            notes.append(Message("datasets.note.sensor_dropped", sensor=names[key], **files))
    return tuple(names[k] for k in common), tuple(names[k] for k in order if k not in common)


def _missing_share(recording: Recording, sensors: tuple[str, ...]) -> float:
    """The missing share of the sensor that lacks most. Rows that the clock skipped count too."""
    columns = sensor_columns(recording, sensors)
    if np.isnan(clean_air(recording)[columns]).any():
        return 1.0
    sample = recording.values[recording.rows(Phase.SAMPLE), columns]
    steps = np.diff(recording.elapsed(Phase.SAMPLE)) / recording.period
    rows = len(sample) + np.round(steps[steps > 1.9] - 1).sum()
    return float(1 - (~np.isnan(sample)).sum(0).min() / rows)


def _common_grid(
    recordings: list[Recording], sensors: tuple[str, ...], unused: tuple[str, ...], notes: list[str]
) -> Grid:
    rows = [round(r.duration(Phase.SAMPLE) / r.period) for r in recordings]
    fewest, most = min(rows), max(rows)
    durations = _durations(recordings)
    shortest = float(durations.min())
    clocked = all(recording.time is not None for recording in recordings)
    if clocked and shortest >= _SHORT_OF_USUAL * np.median(durations):
        seconds: float | None = round(shortest, 4)
        steps = round(shortest / np.median([recording.period for recording in recordings]))
        if durations.max() > 1.01 * shortest:
            notes.append(Message("datasets.note.shortened", seconds=shortest))
    else:
        # The longest loses no detail, unless one outlier would blow up all the rest.
        seconds, steps = None, min(most, round(5 * np.median(rows)))
        if fewest < most:
            used = min(steps, MAX_STEPS)
            notes.append(Message("datasets.note.stretched", fewest=fewest, most=most, steps=used))
    if steps > MAX_STEPS:
        notes.append(Message("datasets.note.resampled", rows=steps, steps=MAX_STEPS))
    return Grid(sensors, min(max(steps, 2), MAX_STEPS), seconds, fewest, most, unused)


def fits(recording: Recording, grid: Grid) -> bool:
    """Whether it can be put on the grid, however flawed it may be."""
    return not misfit(recording, grid) and _missing_share(recording, grid.sensors) < 1


def checksums_on(grid: Grid | None, recordings: Sequence[Recording]) -> set[str]:
    """The checksums by which a dataset or model with this grid would know these recordings."""
    return {
        checksum(on_grid(recording, grid))
        for recording in recordings
        if grid and fits(recording, grid)
    }
