"""Files that are saved the other way round: a column per sample, or a row per sensor."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from device.errors import Question, UserError
from device.messages import Message
from device.profile import MAX_SENSORS
from engine.base.text import fold, tidy
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.clock import clock_columns
from engine.datasets.io.header import count_numeric
from engine.datasets.io.layout import Layout
from engine.datasets.io.table import Table
from engine.datasets.io.units import is_unit

_CLASS_ROWS = {"label", "class", "group", "condition", "diagnosis", "phenotype", "disease"}
_SAMPLE_COLUMNS = {"sample", "id", "label", "class", "subject"}
_SENSOR_COLUMN = re.compile(r"(sensor|channel)s?(name|id)?$")
_TIME_ROW = re.compile(r"(time|t|seconds)(stamp)?(\W.*)?$")
_ANSWER = Message("files.answer.transposed")
_METADATA_ROWS, _FEWEST_STEPS = 10, 10
_SMOOTHER = 2


def transposed(table: Table) -> Table:
    """With its first column as the header, if that holds names."""
    above = [row[: len(table.header)] for row in (table.header, table.units) if any(row)]
    rows = [*above, *(_row(table, place) for place in range(len(table)))]
    cells = np.array(rows, object).T
    headed = count_numeric(list(cells[0])) < sum(map(bool, cells[0][:500])) or not cells[0, 0]
    header = list(map(tidy, cells[0])) if headed else [""] * len(rows)
    if len(cells) == headed:
        raise UserError(Message("files.cannot_transpose", file=table.name))
    numbers = np.arange(headed, len(cells)) + 1
    turned = Table.of(table.name, header, cells[int(headed) :], row_numbers=numbers)
    return replace(turned, transposed=True, notes=table.notes)


def with_samples_in_rows(table: Table, layout: Layout | None, labels: Collection[str]) -> Table:
    """Turns a table that has its classes in a row near the top, as MetaboAnalyst takes it."""
    if layout not in (None, Layout.TRANSPOSED):
        return table
    title = _class_row(table, _CLASS_ROWS | set(map(fold, labels)), ask=layout is None)
    if not title:
        return transposed(table) if layout else table
    turned = transposed(table)
    header = list(turned.header)
    if turned.find("sample") is None and fold(header[0]) != fold(title):
        header[0] = "sample"
    if turned.find("label", "class", *labels) is None and fold(title) in turned.keys:
        header[turned.keys.index(fold(title))] = "label"
    return replace(turned, header=header).noting(Message("files.note.samples_in_columns"))


def _class_row(table: Table, names: set[str], ask: bool) -> str | None:
    """The title of a row whose few values recur, above rows of numbers."""
    width = len(table.header)
    below = range(min(len(table), _METADATA_ROWS) * (table.cells.dtype == object))
    top = [table.header, table.units, *(_row(table, place) for place in below)]
    titled = (row for row in top if row[0] and not looks_numeric(row[0]))
    recurring = [row for row in titled if 1 < len(set(row[1:width])) <= 2 * width / 3]
    if not recurring or width < 5 or count_numeric(_row(table, -1)) < min(width, 500) / 2:
        return None
    if len(set(table.keys)) > 2 * width / 3 and not {"label", "class"}.isdisjoint(table.keys):
        return None  # its classes have a column
    titles = Counter(table.cells[:, 0])
    recurring = [row for row in recurring if titles[row[0]] < 2]
    if named := [row[0] for row in recurring if fold(row[0]) in names]:
        return tidy(named[0])
    for row in recurring:
        words = [cell for cell in row[1:] if cell and not (looks_numeric(cell) or is_unit(cell))]
        if row is not table.header and len(words) == width - 1 and has_row_names(table):
            if not ask:
                return tidy(row[0])
            raise Question(
                Message("files.ask.row_of_classes", file=table.name, row=row[0]), _ANSWER
            )
    return None


def classes_in_place_of_units(table: Table) -> list[str]:
    """A few words that each recur in the row below the header, if no clock makes it a recording."""
    words = Counter(filter(None, table.units))
    recur = len(words) > 1 and min(words.values()) > 1 and not any(map(is_unit, words))
    return list(words) if recur and not clock_columns(table) else []


def _row(table: Table, place: int) -> list[str]:
    return ["" if cell is None else str(cell) for cell in table.cells[place]]


def has_row_names(table: Table) -> bool:
    distinct = not table.is_numeric(0) and len(set(table.text(0))) == len(table)
    return distinct and 0 not in clock_columns(table)


def with_sensors_in_columns(table: Table) -> Table:
    """Turns a recording with a row per sensor: by its names, or as its rows are the smoother."""
    if table.transposed or len(table) > MAX_SENSORS + 1 or len(table.header) < 4:
        return table
    if _is_headed_by_sensors(table) or _runs_along_rows(table):
        turned = transposed(table)
        if _SENSOR_COLUMN.match(turned.keys[0]):  # the corner, which now heads the steps
            turned = replace(turned, header=["index", *turned.header[1:]])
        return turned.noting(Message("files.note.sensors_in_rows"))
    return table


def _is_headed_by_sensors(table: Table) -> bool:
    """Its corner says `sensor` above their names, or `time` before a row of times."""
    if table.is_numeric(0):
        return False
    first = table.header if any(table.keys) else _row(table, 0)
    if _TIME_ROW.match(fold(first[0])):
        return all(map(looks_numeric, first[1:]))
    return bool(_SENSOR_COLUMN.match(fold(first[0]))) and has_row_names(table)


def _runs_along_rows(table: Table) -> bool:
    """Readings differ less from step to step than from sensor to sensor."""
    rows, width, named = len(table), len(table.header), has_row_names(table)
    steps = not any(table.keys[1:]) or _counts_steps(table.header[1:])
    if width < _FEWEST_STEPS or not steps or not _SAMPLE_COLUMNS.isdisjoint(table.keys):
        return False
    along, down = _roughness(table, named)
    if along == np.inf or (down * _SMOOTHER <= along and width <= MAX_SENSORS):
        return False
    smoother, wide = along * _SMOOTHER < down, width > rows
    if smoother == wide:
        return smoother
    raise Question(
        Message("files.ask.orientation", file=table.name, rows=rows, columns=width), _ANSWER
    )


def _counts_steps(names: list[str]) -> bool:
    """0, 1, 2 or t1, t2, t3, but not the m/z of a table of spectra."""
    steps = [re.fullmatch(r"(?:t|time|step)?\W?(\d+)([.,]\d+)?", fold(name)) for name in names]
    return all(steps) and steps[0] is not None and steps[0][1] in ("0", "1")


def _roughness(table: Table, named: bool) -> tuple[float, float]:
    """The usual change from cell to cell, along the rows and down the columns."""
    columns = range(named, min(len(table.header), 1000))
    if len(table) < 2 or not all(map(table.is_numeric, columns)):
        return np.inf, np.inf
    whole = np.array([row[columns[-1]] is not None for row in table.cells])
    values = table.select(whole).numbers(columns)
    changes = [np.abs(np.diff(values, axis=axis)).ravel() for axis in (1, 0)]
    along, down = (
        float(np.median(each[~np.isnan(each)])) if np.isfinite(each).any() else np.inf
        for each in changes
    )
    return along, down
