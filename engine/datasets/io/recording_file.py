"""Reads and writes one recording's file: a row per time step, a column per sensor."""

import csv
import io
import re
from collections.abc import Collection

import numpy as np

from device.errors import UserError
from device.link import journal
from device.messages import Message, listed
from device.profile import MAX_SENSORS, Phase, Sensor
from device.recording import Origin, Recording
from engine.base.saving import spreadsheet_text
from engine.base.text import fold
from engine.datasets.io import bosch, clock
from engine.datasets.io.clock import Note
from engine.datasets.io.files import File
from engine.datasets.io.formats import read_table
from engine.datasets.io.layout import Layout
from engine.datasets.io.long_format import with_a_column_per_sensor
from engine.datasets.io.orientation import with_sensors_in_columns
from engine.datasets.io.side_by_side import has_blocks_of, split_blocks
from engine.datasets.io.table import Table
from engine.datasets.io.totals import summary_places

_INDEXES = {"index", "idx", "#", "nr", "row", "step", "frame", "counter", "unnamed:0", "序号"}
_INDEXES_IF_RISING = {"no", "n", "count"}  # or nitric oxide, or a particle count
_DESCRIPTIONS = {"sample", "id", "label", "class", "target", "subject", "patient", "date"}
_CLIMATE = re.compile(r"temp|humid|温度|湿度|^(t|rh|hum)(\W|$)")
_MISSING_ROWS_FROM = 3
"""Fewer rows of bare separators than this are layout; more are readings that went missing."""


def read_recording(
    file: File, note: Note = lambda _: None, layout: Layout | None = None
) -> Recording:
    if file.suffix == journal.SUFFIX:
        return journal.read_journal(file.read(), file.name)[1]
    return recording_in(recording_tables(file, layout)[""], note)


def recording_tables(
    file: File, layout: Layout | None, sensors: Collection[str] = ()
) -> dict[str, Table]:
    """A file's recordings by name, for `recording_in`. A file that is one recording names it ''.

    Without a layout, the `sensors` that each must have show whether they stand side by side.
    """
    table = read_table(file, all_numbers=True, layout=layout)
    if layout is Layout.SIDE_BY_SIDE or (not layout and has_blocks_of(table, sensors)):
        return split_blocks(table)
    return {"": table if layout else with_sensors_in_columns(table)}


def recording_in(table: Table, note: Note) -> Recording:
    table = _without_cut_rows(table)
    is_bosch = bosch.is_raw_data(table)
    table = bosch.by_heater_cycle(table) if is_bosch else with_a_column_per_sensor(table)
    for remark in table.notes:
        note(remark)
    if table.find("m/z", "mz") is not None:
        raise UserError(Message("files.spectrum_not_recording", file=table.name))
    if len(table) < 2:
        raise UserError(Message("files.one_row", file=table.name))
    clocks = clock.clock_columns(table)
    times = [clock.seconds_in(table, column) for column in clocks]
    if table.stamps:  # after the instrument's own clock, as a terminal's stamps come in bunches
        times.append(clock.times_of_day([table.stamps[number - 1] for number in table.row_numbers]))
    if times and clock.runs_backwards(times[0]):
        note(Message("files.note.newest_first"))
        table, times = table.select(slice(None, None, -1)), [t[::-1] - t[-1] for t in times]
    phase, origin = table.find("phase"), table.find("origin")
    columns = _sensor_columns(table, {*clocks, phase, origin}, note)
    values, time = table.numbers(columns), clock.best_clock(times, note)
    phases = None if phase is None else _phases(table, phase)
    if time is None:
        values, phases = _with_missing_rows(table, values, phases)
    return Recording(_sensors(table, columns), values, time, phases, _origin(table, origin))


def _without_cut_rows(table: Table) -> Table:
    """Drops a first or last row that logging began or ended within."""
    if len(table) > 2 and table.cells[-1, -1] is None and table.cells[-2, -1] is not None:
        table = table.select(slice(-1)).noting(Message("files.note.last_row_cut"))
    if len(table) > 5 and table.cells[0, -1] is None and table.cells[1, -1] is not None:
        table = table.select(slice(1, None)).noting(Message("files.note.first_row_cut"))
    return table


def _is_index(table: Table, column: int, note: Note) -> bool:
    """By its name, or as a first column that rises more evenly than any sensor."""
    key, headed = table.keys[column], any(table.keys)
    # An unnamed first column under a header is an index, as pandas and R write it.
    certain = key in _INDEXES or (column == 0 and headed and not key)
    if not (certain or key in _INDEXES_IF_RISING or column == 0) or not table.is_numeric(column):
        return certain
    values = table.numbers([column])[:, 0]  # this also stops at a row such as "Total"
    if key in _INDEXES_IF_RISING:
        return bool((np.diff(values) > 0).all())
    if certain or len(table.header) == 1 or not clock.counts_time(values, 0.02 if headed else 0.25):
        return certain
    if (np.diff(values) < 0).any():
        note(Message("files.note.first_column_counts"))
    return True


def _sensor_columns(table: Table, reserved: set[int | None], note: Note) -> list[int]:
    if totals := summary_places(table.header) if table.transposed else []:
        titles = listed(table.header[column] for column in totals)
        note(Message("files.note.totals", names=titles))
    others = [
        column
        for column, key in enumerate(table.keys)
        if column not in reserved
        and column not in totals
        and key not in _DESCRIPTIONS
        and not _is_index(table, column, note)
    ]
    columns = list(filter(table.is_numeric, others))
    if text := [table.title(c) for c in sorted({*others} - {*columns})]:
        note(Message("files.note.text_columns", names=listed(text)))
    if not 1 <= len(columns) <= MAX_SENSORS:
        raise UserError(
            Message("files.sensor_count", file=table.name, count=len(columns), most=MAX_SENSORS)
        )
    return columns


def is_climate(name: str) -> bool:
    return bool(_CLIMATE.search(fold(name)))


def _sensors(table: Table, columns: list[int]) -> tuple[Sensor, ...]:
    names = [table.header[c].removeprefix("'") or f"Channel {n}" for n, c in enumerate(columns, 1)]
    keys = list(map(fold, names))
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise UserError(Message("files.sensor_twice", file=table.name, sensor=twice[0]))
    return tuple(
        Sensor(name, table.unit(column), climate=is_climate(name))
        for name, column in zip(names, columns, strict=True)
    )


def _phases(table: Table, column: int) -> np.ndarray:
    names = table.text(column)
    known = {name: Phase.__members__.get(name.upper(), -1) for name in set(names)}
    phases = np.array([known[name] for name in names], np.int8)
    if (wrong := np.flatnonzero(np.diff(phases, prepend=0) < 0)).size:
        raise table.cell_error("phase_out_of_place", wrong[0], column, cell=names[wrong[0]])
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
    """A recording as CSV. Each row carries the origin, so that it outlives a spreadsheet's edit."""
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
