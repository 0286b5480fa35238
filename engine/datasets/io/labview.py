"""A LabVIEW measurement file (.lvm), after NI's "Specification for the LabVIEW Measurement File".

The package lvm_read is not used: it evaluates a header's text as Python, and knows only tabs.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.cells import Text, check_cell_count
from engine.datasets.io.clock import Series, on_one_clock
from engine.datasets.io.table import Table

_SEPARATOR = re.compile(r"Separator(.)")
_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{2})")
_X = "X_Value"


@dataclass
class _Segment:
    tags: dict[str, list[str]]
    """Each with its whole row, as a channel's value stands in that channel's column."""
    rows: dict[int, list[str]] = field(default_factory=dict)

    def tag(self, name: str, column: int) -> str:
        return "".join(self.tags.get(name, [])[column : column + 1]).strip()

    def number(self, name: str, column: int) -> float:
        with suppress(ValueError):
            return float(self.tag(name, column).replace(",", "."))
        return np.nan

    @property
    def start(self) -> float:
        """In seconds; NaN where the header does not say."""
        with suppress(ValueError):
            moment = f"{self.tag('Date', 1).replace('/', '-')}T{self.tag('Time', 1)}+00:00"
            return datetime.fromisoformat(moment).timestamp()
        return np.nan


def is_labview(text: Text) -> bool:
    return text.lines[0].startswith(("LabVIEW Measurement", f"{_X}\t"))


def read_labview(text: Text) -> Table:
    """Its segments, one after the other, as a time column and a column for each channel."""
    segments = _segments(text)
    if not segments:
        raise UserError(Message("files.labview.no_readings", file=text.name))
    header = segments[0].tags[_X]
    columns = [c for c, name in enumerate(header) if name not in (_X, "Comment", "")]
    if not columns or any(segment.tags[_X] != header for segment in segments):
        raise UserError(Message("files.labview.channels_differ", file=text.name))
    check_cell_count(text.name, sum(len(segment.rows) for segment in segments) * len(header))
    times, values = zip(*(_readings(text.name, s, columns) for s in segments), strict=True)
    names = [_ESCAPE.sub(lambda code: chr(int(code[1], 16)), header[c]) for c in columns]
    units = [segments[0].tag("Y_Unit_Label", column) for column in columns]
    cells = np.c_[_joined(segments, list(times)), np.concatenate(values)]
    untimed = np.isnan(cells[:, 0]).any() or segments[0].tag("X_Dimension", 1) not in ("", "Time")
    first = int(untimed)
    return Table.of(text.name, ["time", *names][first:], cells[:, first:], ["s", *units][first:])


def _segments(text: Text) -> list[_Segment]:
    stated = next(filter(None, map(_SEPARATOR.match, text.lines[:50])), None)
    separator = stated[1] if stated else "\t"
    segments: list[_Segment] = []
    tags: dict[str, list[str]] = {}
    special = False
    for number, line in enumerate(text.lines, 1):
        row = line.split(separator)
        if row[0] in ("***Start_Special***", "***End_Special***"):
            special = row[0] == "***Start_Special***"
        elif special or not any(map(str.strip, row)):
            continue
        elif row[0] == _X:
            segments.append(_Segment(tags | {_X: [name.strip() for name in row]}))
            tags = {}
        elif (row[0][:1].isalpha() and row[0] != "NaN") or row[0].startswith("***"):
            tags[row[0]] = row
        elif segments:
            segments[-1].rows[number] = [cell.replace(",", ".") for cell in row]
    return [segment for segment in segments if segment.rows]


def _readings(name: str, segment: _Segment, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    header, width = segment.tags[_X], columns[-1] + 1
    cells = np.array([(row + [""] * width)[:width] for row in segment.rows.values()], object)
    table = Table.of(name, header[:width], cells, row_numbers=np.array(list(segment.rows)))
    numbers = table.numbers(range(width))
    counts = np.sum(~np.isnan(numbers), 0)
    longest = max(columns, key=lambda column: counts[column])

    def series(column: int) -> Series:
        own_x = header[column - 1] == _X and header.count(_X) > 1
        times, step = numbers[:, column - 1 if own_x else 0], segment.number("Delta_X", column)
        # A single X column holds the times of the longest channel only.
        slower = counts[column] < counts[longest] and step > segment.number("Delta_X", longest)
        if np.isnan(times).all() or (slower and not own_x):
            times = np.nan_to_num(segment.number("X0", column)) + step * np.arange(len(times))
        rows = slice(counts[column] if slower or own_x else None)
        return times[rows], numbers[rows, column]

    channels = [series(column) for column in columns]
    if all(np.array_equal(times, channels[0][0], equal_nan=True) for times, _ in channels):
        return channels[0][0], np.column_stack([readings for _, readings in channels])
    return on_one_clock(channels)


def _joined(segments: list[_Segment], times: list[np.ndarray]) -> np.ndarray:
    """A segment whose X starts again is placed by its header's time, or right after the last."""
    for place in range(1, len(times)):
        own, before, segment = times[place], times[place - 1], segments[place]
        if len(own) and len(before) and own[0] <= before[-1]:
            start = before[0] + segment.start - segments[place - 1].start
            start = start if start > before[-1] else before[-1] + segment.number("Delta_X", 1)
            times[place] = own - own[0] + start
    return np.concatenate(times)
