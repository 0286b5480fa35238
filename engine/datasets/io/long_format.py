"""A recording in long format: a row for each reading, and a column that says of which sensor."""

import re

import numpy as np

from device.errors import UserError
from device.messages import Message
from device.profile import MAX_SENSORS
from engine.datasets.io.clock import Series, clock_columns, on_one_clock, seconds_in
from engine.datasets.io.table import Table

_SENSOR = re.compile(r"(sensor|channel)(name|id|index|no|number)?")
_NO_READINGS = re.compile(rf"{_SENSOR.pattern}|index|id|#|label|class|subject|")


def sensor_column(table: Table) -> int | None:
    """The column that names each row's sensor: its values take turns or, as text, recur."""
    for column in (c for c, key in enumerate(table.keys) if _SENSOR.fullmatch(key)):
        names = np.array(table.text(column))
        count = len(set(names))
        if 1 < count <= min(MAX_SENSORS, len(names) / 2) and len(table.header) > 1:
            in_turn = np.mean(names[count:] == names[:-count]) > 0.8
            in_turn &= np.mean(names[1:] != names[:-1]) > 0.8
            if in_turn or not table.is_numeric(column):
                return column
    return None


def with_a_column_per_sensor(table: Table) -> Table:
    if (column := sensor_column(table)) is None:
        return table
    clocks, sensors = clock_columns(table), np.array(table.text(column))
    measured = [
        c
        for c, key in enumerate(table.keys)
        if c not in clocks and not _NO_READINGS.fullmatch(key) and table.is_numeric(c)
    ]
    if not measured or table.find("phase") is not None or table.find("origin") is not None:
        raise UserError(Message("files.long.other_columns", file=table.name))
    values, seconds = table.numbers(measured), seconds_in(table, clocks[0]) if clocks else None
    rows = {name: np.flatnonzero(sensors == name) for name in dict.fromkeys(sensors.tolist())}
    timed = seconds is not None and all((np.diff(seconds[r]) > 0).all() for r in rows.values())
    if not timed and np.ptp(list(map(len, rows.values()))) > 1:
        raise UserError(Message("files.long.uneven", file=table.name))
    prefix = "Sensor " * table.is_numeric(column)
    channels: dict[str, Series] = {}
    for sensor, own in rows.items():
        times = seconds[own] if timed and seconds is not None else np.arange(len(own), dtype=float)
        for place, quantity in enumerate(measured):
            name = prefix + sensor + f" {table.header[quantity]}" * (len(measured) > 1)
            channels[name] = times, values[own, place]
    time, cells = on_one_clock(list(channels.values()))
    header, cells = (["time", *channels], np.c_[time, cells]) if timed else ([*channels], cells)
    note = Message("files.note.sensor_column", column=table.header[column])
    return Table.of(table.name, header, cells).noting(*table.notes, note)
