"""Several recordings in one file, each in a block of columns."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from device.errors import Question, UserError
from device.messages import Message, listed
from device.profile import MAX_SENSORS
from engine.base.text import fold
from engine.datasets.io.clock import clock_columns
from engine.datasets.io.table import Table, is_missing

_NAME_PAIRS = (re.compile(r"(.+?)[ _.:/-]+(.+)"), re.compile(r"(.+)[ _.:/-](.+)"))
_PANDAS_COPY = re.compile(r"\.\d+$")


@dataclass(frozen=True)
class Blocks:
    columns: dict[str, list[int]]
    """By the recording's name."""
    sensors: list[str]
    """The names of each block's columns."""
    shared: list[int]
    """A clock or an index before the first block."""
    certain: bool
    """The file cannot be one recording. Names such as S1_T1 and S1_T2 may be its sensors."""


def find_blocks(table: Table) -> Blocks | None:
    used = [c for c, name in enumerate(table.header) if name or table.units[c]]
    if used and table.header.count(table.header[used[-1]]) == 1 and not table.is_numeric(used[-1]):
        # A column of remarks, or else the last block's own text.
        return _blocks_among(table, used[:-1]) or _blocks_among(table, used)
    return _blocks_among(table, used)


def _blocks_among(table: Table, used: list[int]) -> Blocks | None:
    clocks = clock_columns(table.of_columns(range(min(2, len(table.header))))) if used else []
    leading = [c for c in used[:2] if table.keys[c] in ("index", "#") or c in clocks]
    for shared in dict.fromkeys([(), tuple(leading[:1]), tuple(leading)]):
        own = [column for column in used if column not in shared]
        for pairs, certain in _namings(table, own):
            runs = [
                (name, [(column, sensor) for column, (_, sensor) in run])
                for name, run in groupby(zip(own, pairs, strict=True), lambda each: each[1][0])
            ]
            sensors = {tuple(sensor for _, sensor in run) for _, run in runs}
            columns = {name: [column for column, _ in run] for name, run in runs}
            if len(sensors) == 1 and len(columns) == len(runs) > 1:
                names = list(sensors.pop())
                if len(set(names)) == len(names) > 1:
                    return Blocks(columns, names, list(shared), certain or len(own) > MAX_SENSORS)
    return None


def _namings(table: Table, columns: list[int]) -> Iterator[tuple[list[tuple[str, str]], bool]]:
    """Ways to read each column's heading as (recording, sensor), and whether they are certain."""
    names = [table.header[column] for column in columns]
    if len(names) < 4:
        return
    yield list(zip(names, (table.units[column] for column in columns), strict=True)), True
    copies = [_PANDAS_COPY.sub("", name) for name in names]
    counts = np.cumsum([name == copies[0] for name in copies])
    yield list(zip(map(str, counts), copies, strict=True)), True
    for pattern in _NAME_PAIRS:
        matches = list(filter(None, map(pattern.fullmatch, names)))
        if len(matches) == len(names):
            yield [(match[2], match[1]) for match in matches], False
            yield [(match[1], match[2]) for match in matches], False


def is_side_by_side(first: Table, other: Table | None = None) -> bool:
    """Whether files hold several recordings. Sensors keep their names from file to file."""
    ours, theirs = find_blocks(first), None if other is None else find_blocks(other)
    if not ours:
        return False
    if ours.certain or (theirs and theirs.certain):
        return True
    if other is not None:
        return bool(theirs and theirs.columns.keys().isdisjoint(ours.columns))
    if not all(re.search(r"\d", name) for name in ours.columns):
        return False
    sensors, blocks = listed(ours.sensors, 4), listed(ours.columns, 4)
    question = Message("files.ask.side_by_side", file=first.name, sensors=sensors, blocks=blocks)
    raise Question(question, Message("files.answer.side_by_side"))


def has_blocks_of(table: Table, sensors: Collection[str]) -> bool:
    """Whether each of its blocks has all these sensors."""
    blocks = find_blocks(table) if sensors else None
    return blocks is not None and set(map(fold, sensors)) <= set(map(fold, blocks.sensors))


def split_blocks(table: Table) -> dict[str, Table]:
    """A table for each recording, by name, without the empty rows that pad it."""
    if not (blocks := find_blocks(table)):
        raise UserError(Message("files.no_blocks", file=table.name))
    tables = {}
    for name, columns in blocks.columns.items():
        end = len(table)
        while end > 1 and all(is_missing(str(cell)) for cell in table.cells[end - 1, columns]):
            end -= 1
        header = [*(table.header[column] for column in blocks.shared), *blocks.sensors]
        part = table.of_columns(blocks.shared + columns).select(slice(end))
        units = [unit * (unit not in header) for unit in part.units]
        tables[name] = replace(part, name=f"{table.name}:{name}", header=header, units=units)
    return tables
