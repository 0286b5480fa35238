"""Proposing a wire format from some seconds of bytes, for the user to check."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from device.binary_detection import propose_binary
from device.formats.lines import cells_in, leaves_in, number, pairs_in
from device.protocol import ANNOUNCEMENT, LineSplitter
from device.wire import MAX_FIELDS, Kind, Wire

FEWEST_FRAMES = 3
_ANNOUNCEMENTS = re.compile(b"\n" + re.escape(ANNOUNCEMENT) + b"[^\n]*(\n|$)")
_PREFIX = re.compile(r"([^\d\s+\-.][^\d]*?) *(?=[-+]?\.?\d|$)")
_TICKS_PER_SECOND = (1, 1000, 1_000_000)


def without_announcements(data: bytes) -> bytes:
    return _ANNOUNCEMENTS.sub(b"", data)


def is_text(data: bytes) -> bool:
    """Judged by the end, past any boot noise. A wrong baud rate gives few plain characters."""
    end = data[-400:]
    plain = sum(32 <= byte < 127 or byte in b"\r\n\t" for byte in end)
    return (
        plain >= 0.9 * len(end)
        and any(byte in end for byte in b"\r\n")
        and bool(re.search(rb"\d", end))
    )


def propose(data: bytes) -> Wire | None:
    data = without_announcements(data)
    if not is_text(data):
        return propose_binary(data)
    lines = LineSplitter().feed(data)[1:][-400:]
    with suppress(ValueError):
        return _json(lines) or _labelled(lines) or _delimited(lines)
    return None


def _fullest(shapes: Sequence[tuple]) -> tuple | None:
    """The shape that carries most values: status lines may be many, but are short."""
    counts = Counter(shape for shape in shapes if 0 < len(shape) <= MAX_FIELDS)
    often = [shape for shape, count in counts.items() if count >= FEWEST_FRAMES]
    return max(often, key=lambda shape: len(shape) * counts[shape], default=None)


def _json(lines: list[bytes]) -> Wire | None:
    fields = _fullest([tuple(leaves_in(line)) for line in lines])
    return Wire(Kind.JSON, fields, "") if fields else None


def _labelled(lines: list[bytes]) -> Wire | None:
    shapes = [tuple(name for name, _ in pairs_in(line)) for line in lines]
    shapes = [shape * (len(set(shape)) == len(shape)) for shape in shapes]
    if not (fullest := _fullest(shapes)):
        return None
    counts = Counter(shapes)
    # Lines that come as often as the fullest are parts of the same frame.
    parts = [s for s in dict.fromkeys(shapes) if s and abs(counts[s] - counts[fullest]) <= 1]
    fields = tuple(dict.fromkeys(name for part in parts for name in part))
    if counts[fullest] < 2 * FEWEST_FRAMES and len(parts) > 1:
        return None  # too early to tell such parts from boot text
    rival = _delimited([line for line, shape in zip(lines, shapes, strict=True) if not shape])
    if len(fields) == 1:  # DATA:1,2,3
        rival = rival or _delimited(lines)
    return rival if rival and len(rival.fields) > len(fields) else Wire(Kind.LABELLED, fields, "")


def _is_number(cell: str) -> bool:
    try:
        number(cell)
    except ValueError:
        return False
    return True


def _shape(line: bytes, separator: str) -> tuple[str, tuple[bool, ...]]:
    """Its prefix, and which of its cells are numbers."""
    try:
        cells = cells_in(line, separator) or [""]
    except ValueError:
        return "", ()
    prefix = "" if _is_number(cells[0]) or not (found := _PREFIX.match(cells[0])) else found[1]
    if prefix:
        cells[0] = cells[0].removeprefix(prefix)
        cells = cells[not cells[0].strip() :]
    numeric = tuple(map(_is_number, cells[: len(cells) - (cells[-1:] == [""])]))
    return prefix, numeric if 2 * sum(numeric) >= len(numeric) else ()


def _delimited(lines: list[bytes]) -> Wire | None:
    best, most = None, 0.0
    for separator in ";\t|, ":
        shapes = Counter(_shape(line, separator) for line in lines)
        for (prefix, numeric), count in shapes.items():
            # Cut at its decimal commas, a line would seem to hold more numbers, with text between.
            numbers = sum(numeric) if all(numeric[1:-1]) else sum(numeric) / 2
            if count >= FEWEST_FRAMES and count * numbers > most:
                best, most = (separator, prefix, numeric), count * numbers
    if not best:
        return None
    separator, prefix, numeric = best
    names = [str(place) for place in range(1, len(numeric) + 1)]
    for line in lines:
        with suppress(ValueError):
            cells = [cell.strip() for cell in cells_in(line, separator)]
            if len(set(cells)) == len(cells) == len(numeric) > 1 and not any(
                map(_is_number, cells)
            ):
                names = cells
    fields = tuple(name * is_number for name, is_number in zip(names, numeric, strict=True))
    return Wire(
        fields=fields, clock="", separator=separator if len(fields) > 1 else ",", prefix=prefix
    )


def propose_clock(frames: np.ndarray, rate_hz: float) -> tuple[int, float | None] | None:
    """The place of a counter or a clock; and for a clock, its ticks a second."""
    if len(frames) < 5:
        return None
    for place, steps in enumerate(np.diff(frames, axis=0).T):
        usual = float(np.median(steps))
        if not usual > 0 or np.mean(np.abs(steps - usual) <= 0.3 * usual) < 0.75:
            continue
        if usual == 1 and np.mean(steps == 1) >= 0.75:
            return place, None
        for hz in _TICKS_PER_SECOND:
            if abs(usual * rate_hz / hz - 1) < 0.15:
                return place, hz
    return None
