"""The readings in a serial terminal's log, without its banner, boot text and broken lines."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from device.errors import UserError
from device.formats.json_lines import leaves_in
from device.messages import Message, listed
from engine.base.text import tidy
from engine.datasets.io.cells import Text, check_cell_count, looks_numeric, text_of
from engine.datasets.io.header import Row, count_filled, count_numeric, is_comment
from engine.datasets.io.table import is_missing
from engine.datasets.io.units import is_unit, split_unit

_BANNER = re.compile(r"=~=~=|--- (Miniterm|Terminal) on|Script started on|Welcome to minicom")
_MOMENT = r"(?:[\w/.-]{1,12}[ T]){0,3}\d\d?:\d\d:\d\d(?:[.:]\d+)?"
_STAMP = re.compile(
    rf"({_MOMENT}) ?-?> ?"  # Arduino's monitor, PlatformIO
    rf"|\[({_MOMENT})(?: \d{{4}})?\] ?"  # Tera Term, minicom
    rf"|({_MOMENT})\t(?=(?:[^\t,;]*[,;]){{2}}[^\t]*$)"  # a tab, before other separators
)
_LEADING_NUMBER = re.compile(r"([\d.]+)[,;\t] ?(?=[^\W\d][^,;\t:=]*[:=].*[:=])")
_LEADING_TIME = re.compile(rf"({_MOMENT})Z?[,;:\s]\s*")
_CONTROL = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f]")
_BOOT = re.compile(
    r"\b(boot|ready|warm|rst:|initiali[sz]|starting|calibrating|pre-?heat)", re.IGNORECASE
)
_VALUE = re.compile(
    r"[:=][ \t]*(?>([-+]?(?:\d+(?:\.\d+|,\d+(?![\d.]*[:=,]))?(?:[eE][-+]?\d+)?|nan|ovf)))"
    r"(?!:\d|\.\w)"  # which would be a time, or two half lines
)
_AFTER_VALUE = re.compile(r" ?([^\s,;|:=]+)(?=[,;|\t]|$| +[^\s:=])")
_LABEL = re.compile(r"(?<![\w.])[^\W\d][^,;|:=\t]{0,60}$")
_PROBE_LINES, _LONGEST_LINE = 40, 4096
_MOST_BROKEN = 0.2
_LEFT_OUT = Message("files.note.broken_lines")


@dataclass(frozen=True)
class Log:
    rows: list[Row]
    """One for each line of the file, and empty where that line is left out."""
    separator: str
    stamps: list[str] | None = None
    """The terminal's time for each line."""
    header: Row | None = None
    """Of labelled values, whose names stand on no line of their own."""
    notes: tuple[str, ...] = ()


def evident_log(text: Text) -> Log | None:
    """A log with a terminal's banner or time stamps, or with labelled values."""
    half = len(text.lines) // 2
    middle = [
        line[:_LONGEST_LINE] for line in text.lines[half : half + _PROBE_LINES] if line.strip()
    ]
    if not any(":" in line or "=" in line for line in middle):
        middle = []  # it has neither stamps nor labels
    stamped = 2 * sum(bool(_STAMP.match(line)) for line in middle) > len(middle)
    labelled = _is_labelled([_without_stamp(line, True)[1] for line in middle])
    if not (stamped or labelled or any(map(_BANNER.match, text.lines[:5]))):
        return None
    plain = ("" if _BANNER.match(line) else _CONTROL.sub("", line) for line in text.lines)
    pairs = [_without_stamp(line, labelled) for line in plain]
    stamps, lines = [stamp for stamp, _ in pairs], [line for _, line in pairs]
    log = _labelled(text.name, lines) if labelled else _delimited(text_of(text.name, lines))
    if log is None:
        raise UserError(Message("files.log.no_readings", file=text.name))
    timed = all(stamp for stamp, row in zip(stamps, log.rows, strict=True) if count_numeric(row))
    return replace(log, stamps=stamps if timed else None)


def unmarked_log(text: Text, rows: list[Row]) -> Log | None:
    """Plain numbers with boot text above them or messages between. In a table, those are errors."""
    widths = Counter(map(len, filter(None, rows)))
    if len(widths) < 2:
        return None
    width = widths.most_common(1)[0][0]
    full = [n for n, row in enumerate(rows) if len(row) == width]
    first = next((n for n in full if count_numeric(rows[n])), None)
    middle = [rows[n] for n in full[len(full) // 2 :][:5]]
    if first is None or len(full) < 5 or not _is_plain(middle):
        return None
    between = (row for row in rows[first : full[-1]] if row and len(row) != width)
    messages = any(
        2 * count_numeric(r) < count_filled(r) and not is_comment(r, width) for r in between
    )
    boots = any(_BOOT.search(line) and line[0] != "#" for line in text.lines[:first])
    return _delimited(text) if messages or boots or text.name.lower().endswith(".log") else None


def _is_plain(rows: list[Row]) -> bool:
    """All numbers, but for a time of day or one word that begins each line."""
    starts = {row[0] for row in rows if not count_numeric(row[:1]) and ":" not in row[0]}
    numbers = all(count_numeric(row[1:]) == count_filled(row[1:501]) for row in rows)
    return numbers and len(starts) < 2


def _without_stamp(line: str, labelled: bool) -> tuple[str, str]:
    match = _STAMP.match(line) or (labelled and _LEADING_TIME.match(line))
    if not match:
        return "", line
    return re.sub(r"(:\d\d:\d\d):", r"\1.", match[match.lastindex or 1]), line[match.end() :]


def _values(line: str) -> dict[str, str]:
    """A line's numbers, with their units, by their labels. A label that comes again is numbered."""
    if line.startswith("{"):
        return {path: repr(value) for path, value in leaves_in(line.encode()).items()}
    values, seen, start = {}, Counter[str](), 0
    if leading := _LEADING_NUMBER.match(line):
        values["Channel 1"] = leading[1]
    for value in _VALUE.finditer(line):
        label = _LABEL.search(line[start : value.start()][-80:].rstrip())
        after = _AFTER_VALUE.match(line, value.end())
        unit = after if after and is_unit(after[1]) and "-" not in after[1] else None
        start = (unit or value).end()
        if label:
            seen[name := tidy(label[0])] += 1
            cell = "" if value[1].endswith(("nan", "ovf")) else value[1] + (unit[0] if unit else "")
            values[name if seen[name] == 1 else f"{name} {seen[name]}"] = cell
    return values


def _is_labelled(lines: list[str]) -> bool:
    """Many lines begin with a label, and labels recur, which a file's details do not."""
    firsts = [
        label
        for line in lines
        for label in list(_values(line))[:1]
        if line[0] == "{"
        or _LEADING_NUMBER.match(line)
        or (line[0] != "#" and label in tidy(re.split(r"[,;|:=]", line)[0]))
    ]
    return 3 * len(firsts) > len(lines) and len(set(firsts)) < len(firsts)


def _labelled(name: str, lines: list[str]) -> Log | None:
    """A reading may stand on one line or on several, and ends where a label comes again."""
    found = list(map(_values, lines))
    counts = Counter(label for values in found for label in values)
    most = max(counts.values(), default=0)
    fullest_first = (label for values in sorted(found, key=len, reverse=True) for label in values)
    header = [label for label in dict.fromkeys(fullest_first) if 2 * counts[label] > most]
    check_cell_count(name, most * len(header))
    usual = set(header)
    readings: dict[int, dict[str, str]] = {}
    current: dict[str, str] = {}
    for place, values in enumerate(found):
        values = {label: value for label, value in values.items() if label in usual}
        if values and (not current or not current.keys().isdisjoint(values)):
            current = readings[place] = {}
        current |= values
    whole = {
        place: [values[label] for label in header]
        for place, values in readings.items()
        if len(values) == len(header)
    }
    if not whole:
        return None
    _check_mostly_whole(name, [place for place in readings if place not in whole], len(whole))
    whole = _without_cut_numbers(whole, False)
    notes = [_LEFT_OUT] * (len(whole) < len(readings))
    if rare := [label for label, count in counts.items() if count > 2 and label not in usual]:
        notes.append(Message("files.note.rare_values", names=listed(rare)))
    rows = [whole.get(place, []) for place in range(len(lines))]
    return Log(rows, ";", header=header, notes=tuple(notes))


def _shape(row: Row) -> tuple[bool, ...]:
    """Which cells hold a number, or its absence."""
    return tuple(looks_numeric(c) or is_missing(c) or bool(split_unit(c)[1]) for c in row)


def _delimited(text: Text) -> Log | None:
    """Readings are the lines of the commonest shape, and a header is as wide as they are."""
    # A stray quote in boot text must not swallow the lines after it.
    rows = replace(text, lines=[line.replace('"', "") for line in text.lines]).rows()
    rows = [["nan" if cell == "ovf" else cell for cell in row] for row in rows]  # Arduino's
    shapes = {n: _shape(row) for n, row in enumerate(rows) if count_filled(row)}
    numeric = Counter(shape for n, shape in shapes.items() if any(shape))
    if not numeric:
        return None
    usual = max(numeric, key=lambda shape: numeric[shape] * sum(shape))
    whole = {n: rows[n] for n, shape in shapes.items() if shape == usual}
    first = next(iter(whole))
    later = [n for n in shapes if n > first and n not in whole]
    broken = [n for n in later if 2 * count_numeric(rows[n]) > count_filled(rows[n])]
    _check_mostly_whole(text.name, broken, len(whole))
    filled = Counter(map(count_filled, whole.values())).most_common(1)[0][0]
    # A board that restarts as the port opens sends its header after a few stale readings.
    early = (n for n in shapes if n not in whole and n < first + 10)
    headers = [n for n in early if _could_head(rows[n], filled, len(usual))]
    restarted = max((n for n in headers if n > first and _is_names(rows[n])), default=-1)
    if any(n < first for n in headers) or not any(n > restarted for n in whole):
        restarted = -1
    headers = [restarted] if restarted > 0 else [n for n in headers if n < first]
    kept = _without_cut_numbers({n: r for n, r in whole.items() if n > restarted}, not headers)
    notes = (_LEFT_OUT,) * bool(later or len(kept) < len(whole))
    kept |= {n: rows[n] for n in headers}
    return Log([kept.get(n, []) for n in range(len(rows))], text.separator, notes=notes)


def _could_head(row: Row, filled: int, width: int) -> bool:
    if is_comment(row, width):
        return True
    is_message = any(_BOOT.search(cell) or cell.endswith(("...", "!")) for cell in row)
    return filled <= count_filled(row) <= width and not count_numeric(row[:1]) and not is_message


def _is_names(row: Row) -> bool:
    """Such as MQ2 and MQ3, which the words of a message are not."""
    return not is_comment(row, len(row)) and sum(c[-1:].isdigit() for c in row) > 1


def _check_mostly_whole(name: str, broken: Sequence[int], whole: int) -> None:
    if len(broken) > max(2, _MOST_BROKEN * whole):
        lines = listed(str(place + 1) for place in broken)
        raise UserError(Message("files.log.mixed_lines", file=name, rows=lines))


def _without_cut_numbers(rows: dict[int, Row], may_begin_within: bool) -> dict[int, Row]:
    """Drops a first or last row that was cut within a number, as 512 would pass for 12 or 51."""
    places, kept = list(rows), dict(rows)
    for order, column in [(places[::-1], -1), *[(places, 0)] * may_begin_within]:
        cells = [rows[place][column] for place in order[:_PROBE_LINES]]
        with suppress(ValueError):
            steps = np.abs(np.diff([float(cell.replace(",", ".")) for cell in cells]))
            if len(steps) > 3 and len(cells[0]) < len(cells[1]) and steps[0] > 5 * steps[1:].max():
                del kept[order[0]]
    return kept
