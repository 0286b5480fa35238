"""One recording to and from a file: a row per time step, a column per sensor."""

import csv
import io
import re
from collections.abc import Callable

import numpy as np

from device import journal
from device.errors import UserError
from device.profile import MAX_SENSORS, Phase, Sensor
from device.recording import TIME_DECIMALS, Origin, Recording
from engine.datasets.files import File
from engine.datasets.layout import read_table
from engine.datasets.table import Table
from engine.exports import spreadsheet_text
from engine.words import fold, listed

_TIME = re.compile(r"time|elapsed|epoch|clock|zeit|tiempo|时间|^(temps|ts)\b|^t\s*[\[(/_]\s*m?s")
_TIME_UNIT = re.compile(
    r"(?:^|[^a-z]|time)(ms|msec|millis(?:econds)?|us|μs|micros|s|secs?|seconds|min|minutes|h|hours)\W*$"
)
_SECONDS_PER_UNIT = {
    "ms": 1e-3,
    "mil": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "mic": 1e-6,
    "min": 60,
    "h": 3600,
}
_EPOCH_MILLISECONDS = 1e11
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)\s*([ap]m)?", re.IGNORECASE)
_INDEXES = {"index", "idx", "#", "nr", "row", "step", "frame", "counter", "unnamed:0", "序号"}
_INDEXES_IF_RISING = {"no", "n", "count"}  # or nitric oxide, or a particle count
_DESCRIPTIONS = {"sample", "id", "label", "class", "target", "subject", "patient", "date"}
_CLIMATE = re.compile(r"temp|humid|温度|湿度|^(t|rh|hum)(\W|$)")
_MISSING_ROWS_FROM = 3
"""Fewer rows of bare separators than this are layout; more are readings that went missing."""

Note = Callable[[str], None]


def read_recording(file: File, note: Note = lambda _: None) -> Recording:
    if file.suffix == journal.SUFFIX:
        return journal.read_journal(file.read(), file.name)[1]
    return recording_in(read_table(file, all_numbers=True), note)


def recording_in(table: Table, note: Note) -> Recording:
    if len(table) > 2 and table.cells[-1, -1] is None and table.cells[-2, -1] is not None:
        note("The last row was cut off, and is left out")
        table = table.select(slice(-1))
    if table.find("m/z", "mz") is not None:
        raise UserError(f"{table.name} is a mass spectrum, not a recording.")
    if len(table) < 2:
        raise UserError(f"{table.name} has one row, and a recording has a row per time step.")
    clocks = [column for column in range(len(table.header)) if _is_clock(table, column)]
    phase, origin = table.find("phase"), table.find("origin")
    columns = _sensor_columns(table, {*clocks, phase, origin}, note)
    values = table.numbers(columns)
    time = next((t for column in clocks if (t := _seconds(table, column)) is not None), None)
    if clocks and time is None:
        note("The time column does not rise from row to row, and is not used")
    phases = None if phase is None else _phases(table, phase)
    if time is None:
        values, phases = _with_missing_rows(table, values, phases)
    return Recording(_sensors(table, columns), values, time, phases, _origin(table, origin))


def has_clock_column(table: Table) -> bool:
    return any(_is_clock(table, column) for column in range(len(table.header)))


def _is_clock(table: Table, column: int) -> bool:
    name = table.header[column].lower()
    if name == "t":  # or temperature
        return table.is_numeric(column) and _rises_evenly(table.numbers([column])[:, 0], 0.25)
    # One letter, such as H or S, is more likely a sensor than a unit of time.
    return bool(_TIME.search(name) or (len(name) > 1 and _TIME_UNIT.match(name)))


def _rises_evenly(values: np.ndarray, jitter: float) -> bool:
    steps = np.diff(values)
    if len(steps) < 4 or not (steps > 0).all():
        return False
    return bool(np.quantile(np.abs(steps / np.median(steps) - 1), 0.9) < jitter)


def _is_index(table: Table, column: int) -> bool:
    """By its name, or as a first column that rises more evenly than any sensor."""
    key, headed = table.keys[column], any(table.keys)
    # An unnamed first column under a header is an index, as pandas and R write it.
    certain = key in _INDEXES or (column == 0 and headed and not key)
    if not table.is_numeric(column) or not (certain or key in _INDEXES_IF_RISING or column == 0):
        return certain
    values = table.numbers([column])[:, 0]  # this also stops at a row such as "Total"
    if key in _INDEXES_IF_RISING:
        return bool((np.diff(values) > 0).all())
    return certain or (len(table.header) > 1 and _rises_evenly(values, 0.02 if headed else 0.25))


def _sensor_columns(table: Table, reserved: set[int | None], note: Note) -> list[int]:
    others = [
        column
        for column, key in enumerate(table.keys)
        if column not in reserved and key not in _DESCRIPTIONS and not _is_index(table, column)
    ]
    columns = list(filter(table.is_numeric, others))
    if text := [table.header[c] or f"column {c + 1}" for c in others if c not in columns]:
        note(f"Text is no sensor: {listed(text)} left out")
    if not 1 <= len(columns) <= MAX_SENSORS:
        raise UserError(
            f"{table.name} has {len(columns)} columns of numbers, and a recording has one for "
            f"each of 1 to {MAX_SENSORS} sensors."
        )
    return columns


def is_climate(name: str) -> bool:
    return bool(_CLIMATE.search(fold(name)))


def _sensors(table: Table, columns: list[int]) -> tuple[Sensor, ...]:
    names = [table.header[c].removeprefix("'") or f"Channel {n}" for n, c in enumerate(columns, 1)]
    keys = list(map(fold, names))
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise UserError(f"{table.name} has two sensors named '{twice[0]}'. Rename one.")
    return tuple(
        Sensor(name, table.units[column].strip(" -[]()"), climate=is_climate(name))
        for name, column in zip(names, columns, strict=True)
    )


def _seconds(table: Table, column: int) -> np.ndarray | None:
    """Seconds since the first row, or None where the column is no usable clock."""
    if table.is_numeric(column):
        match = _TIME_UNIT.search(table.header[column].lower())
        unit = match[1] if match else fold(table.units[column]).strip("[]()")
        seconds = table.numbers([column])[:, 0]
        if 0 < (empty := np.flatnonzero(np.isnan(seconds))).size < len(seconds):
            raise UserError(
                f"{table.place(empty[0], column)}: no time. Fill it in, or delete the row."
            )
        unit = unit or "ms" * bool(seconds[0] > _EPOCH_MILLISECONDS)
        factor = next((f for name, f in _SECONDS_PER_UNIT.items() if unit.startswith(name)), 1)
        seconds = (seconds - seconds[0]) * factor
    else:
        # The time of day is enough, and spares a guess at the order of day and month.
        seconds = np.unwrap([_time_of_day(cell) for cell in table.text(column)], period=86400)
    seconds = np.round(seconds - seconds[0], TIME_DECIMALS)
    return seconds if (np.diff(seconds) > 0).all() else None


def _time_of_day(cell: str) -> float:
    if not (match := _TIME_OF_DAY.search(cell)):
        return np.nan
    hour, half = int(match[1]), (match[4] or "").lower()
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    return 3600 * hour + 60 * int(match[2]) + float(match[3].replace(",", "."))


def _phases(table: Table, column: int) -> np.ndarray:
    names = table.text(column)
    known = {name: Phase.__members__.get(name.upper(), -1) for name in set(names)}
    phases = np.array([known[name] for name in names], np.int8)
    if (wrong := np.flatnonzero(np.diff(phases, prepend=0) < 0)).size:
        raise UserError(
            f"{table.place(wrong[0], column)}: '{names[wrong[0]]}' is out of place. Phases are "
            "baseline, sample and purge, in that order; or remove the column."
        )
    return phases


def _origin(table: Table, column: int | None) -> Origin:
    marks = set() if column is None else set(map(fold, set(table.text(column))))
    return next((o for o in (Origin.SIMULATED, Origin.REPLAYED) if o in marks), Origin.MEASURED)


def _with_missing_rows(
    table: Table, values: np.ndarray, phases: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    missing = np.where(table.empty_rows_before >= _MISSING_ROWS_FROM, table.empty_rows_before, 0)
    places = np.repeat(np.arange(len(values)), missing)
    values = np.insert(values, places, np.nan, axis=0)
    return values, None if phases is None else np.insert(phases, places, phases[places])


def recording_csv(recording: Recording) -> str:
    """Each row carries the origin, so that the mark outlives an edit in a spreadsheet."""
    columns: dict[str, list[object]] = {}
    if recording.time is not None:
        columns["time"] = recording.time.tolist()
    if recording.phase is not None:
        names = [phase.name.lower() for phase in Phase]
        columns["phase"] = [names[phase] for phase in recording.phase.tolist()]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, *map(spreadsheet_text, recording.sensor_names), "origin"])
    origins = [recording.origin.value] * len(recording.values)
    writer.writerows(zip(*columns.values(), *recording.values.T.tolist(), origins, strict=True))
    return text.getvalue()
