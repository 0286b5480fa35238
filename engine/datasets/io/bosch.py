"""Raw data of Bosch's BME688 and BME690 boards, as BME AI-Studio takes them (.bmerawdata).

A file has a row for each reading of one sensor at one step of its heater profile.
"""

import json
import re

import numpy as np

from device.errors import UserError
from device.messages import Message
from device.profile import MAX_SENSORS
from engine.datasets.io.cells import check_cell_count, decode
from engine.datasets.io.clock import Series, on_one_clock
from engine.datasets.io.files import File
from engine.datasets.io.table import Hints, Table

# By name or by key, as the file's writers and its exports to CSV spell them.
_NEEDED = ("sensorindex", "time(stamp)?sincepoweron", "resistancegassensor", "heaterprof.*index")
_CLIMATE = {"Temperature": ("temperature", "°C"), "Humidity": ("relativehumidity", "%")}
_MOST_ASLEEP = 0.25


def read_raw_data(file: File, _: Hints) -> Table:
    try:
        body = json.loads(decode(file))["rawDataBody"]
        header = [str(column.get("key") or column["name"]) for column in body["dataColumns"]]
        check_cell_count(file.name, len(body["dataBlock"]) * len(header))
        cells = np.array(body["dataBlock"], float).reshape(len(body["dataBlock"]), len(header))
    except json.JSONDecodeError as error:
        raise UserError(
            Message("files.bosch.damaged", file=file.name, line=error.lineno)
        ) from error
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as e:
        raise UserError(Message("files.bosch.no_table", file=file.name)) from e
    table = Table.of(file.name, header, cells)
    if not is_raw_data(table):
        raise UserError(Message("files.bosch.columns_lacking", file=file.name))
    return table


def _column(table: Table, pattern: str) -> int | None:
    return next((c for c, key in enumerate(table.keys) if re.match(pattern, key)), None)


def is_raw_data(table: Table) -> bool:
    return len(table) > 0 and all(_column(table, pattern) is not None for pattern in _NEEDED)


def by_heater_cycle(table: Table) -> Table:
    """A row for each run through the heater profile, and a column for each sensor and step."""

    def numbers(pattern: str) -> np.ndarray:
        column = _column(table, pattern)
        return np.full(len(table), np.nan) if column is None else table.numbers([column])[:, 0]

    sensor, milliseconds, resistance, step = map(numbers, _NEEDED)
    notes: list[str] = [Message("files.note.heater_steps")]
    sound = np.isfinite(sensor + milliseconds + resistance + step)
    sound &= np.nan_to_num(numbers("errorcode")) == 0
    if not sound.any():
        raise UserError(Message("files.bosch.only_errors", file=table.name))
    if not sound.all():
        notes.append(Message("files.note.error_codes"))
    if len(np.unique(numbers("labeltag")[sound])) > 1:
        notes.append(Message("files.note.label_tag"))
    if len(np.unique(np.c_[sensor, step][sound], axis=0)) > MAX_SENSORS:
        raise UserError(Message("files.bosch.too_many_channels", file=table.name, most=MAX_SENSORS))

    channels: dict[str, Series] = {}
    for index in np.unique(sensor[sound]):
        rows = np.flatnonzero(sound & (sensor == index))
        if (np.diff(milliseconds[rows]) < 0).any():
            raise UserError(Message("files.bosch.restarted", file=table.name))
        begins = np.diff(step[rows], prepend=np.inf) <= 0
        cycle_start = milliseconds[rows][begins][np.cumsum(begins) - 1] / 1000
        for heater in np.unique(step[rows]):
            own = step[rows] == heater
            channels[f"Sensor {index:g} step {heater:g}"] = cycle_start[own], resistance[rows][own]
    time, values = on_one_clock(list(channels.values()))
    header, units, cells = ["time", *channels], ["s", *["Ω"] * len(channels)], np.c_[time, values]

    cycle = np.maximum(np.searchsorted(time, milliseconds[sound] / 1000, "right") - 1, 0)
    for name, (pattern, unit) in _CLIMATE.items():
        if not np.isnan(readings := numbers(pattern)[sound]).all():
            counts = np.bincount(cycle, minlength=len(time))
            means = np.bincount(cycle, readings, len(time)) / np.where(counts, counts, np.nan)
            header, units, cells = [*header, name], [*units, unit], np.c_[cells, means]
    first = int(_sleeps(time))
    if first:
        notes.append(Message("files.note.sensors_sleep"))
    return Table.of(table.name, header[first:], cells[:, first:], units[first:]).noting(*notes)


def _sleeps(time: np.ndarray) -> bool:
    steps = np.diff(time)
    return len(steps) > 1 and np.median(steps) * len(steps) < (1 - _MOST_ASLEEP) * steps.sum()
