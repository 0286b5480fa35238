"""Proposes a wire format from the bytes that have come so far."""

import re
from collections import Counter
from collections.abc import Sequence

from device.discovery.binary import propose_binary
from device.discovery.cycle import Line, find_cycle
from device.discovery.pattern import Proposal, lines_of, proposal_for, with_header
from device.discovery.series import interleaved_sensors
from device.formats.json_lines import leaves_in
from device.formats.lines import BAD_CHECKSUM, line_text, without_checksum
from device.formats.protocol import ANNOUNCEMENT, LineSplitter
from device.messages import Message
from device.wire import Kind, Wire

_ANNOUNCEMENTS = re.compile(b"\n" + re.escape(ANNOUNCEMENT) + b"[^\n]*(\n|$)")
_CONTROL_BYTES = re.compile(rb"[\0-\1\4-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f]")
_MOST_LINES, _MOST_CHARACTERS = 1000, 24_000
_INTERLEAVED = Message("discovery.interleaved")


class Misfit(Exception):
    """Why text that looks like frames cannot be read."""


def without_announcements(data: bytes) -> bytes:
    return _ANNOUNCEMENTS.sub(b"", data)


def is_text(data: bytes) -> bool:
    """Judged by the end, past any boot noise. A wrong baud rate gives few plain characters."""
    end = data[-400:]
    if re.search(rb"\n[ -~]{10,}[\r\n]+$", end):
        return True
    text = end.decode(errors="replace")
    return (
        len(_CONTROL_BYTES.findall(end)) <= 0.02 * len(end)
        and text.count("�") <= 0.3 * len(text)
        and bool(re.search(r"\d|\w\w\w", text))
    )


def frame_mark_in(data: bytes) -> str:
    """For text without line ends: the sign or word that comes once in each frame, and last."""
    text = re.split(rb"[\r\n]", data)[-1].decode(errors="replace")[-_MOST_CHARACTERS:]
    tokens = re.findall(r"[^\W\d_]+\d*(?= *[:=])|[^\W\d_]+|[^\w\s.+\-�]", text)
    counts = Counter(tokens)
    often = {token: count for token, count in counts.items() if count > 3}
    # It recurs in the text since the last line end, and in no earlier line as often.
    if not often or len(text) < 0.5 * len(data[-400:]) or len(text) <= _longest_line(data):
        return ""
    rare = [token for token in often if often[token] <= min(often.values()) + 1]
    signs = [token for token in rare if token in ";>})]!#$@&|~/*\2\3"]
    return min(signs, key=";>})]\3!#&|~/*$@\2".index) if signs else rare[0]


def _longest_line(data: bytes) -> int:
    return 2 * max(map(len, re.split(rb"[\r\n]", data[-_MOST_CHARACTERS:])[:-1][-3:]), default=0)


def text_lines(data: bytes, frame_mark: str) -> list[bytes]:
    return LineSplitter(frame_mark).feed(data)


def _without_checksums(lines: list[bytes]) -> list[bytes]:
    """Lines that fail theirs are left out. A * may also be what parts two numbers."""
    starred = [line for line in lines[-20:] if re.search(rb"\d\W.*\*[\dA-Fa-f]{1,2}$", line)]
    if not (starred := [line for line in starred if line.count(b"*") == 1]):
        return lines
    if len(starred) > 2 and 2 * list(map(without_checksum, starred)).count(None) > len(starred):
        raise Misfit(BAD_CHECKSUM)
    return [line for line in map(without_checksum, lines) if line is not None]


def _latest(lines: list[bytes]) -> int:
    """Where the lines begin that are enough to judge by: six of the longest frames."""
    start, size = len(lines), 0
    while start and len(lines) - start < _MOST_LINES:
        if size > _MOST_CHARACTERS and len(lines) - start > 8:
            break
        start -= 1
        size += len(lines[start])
    return start


def _as_json(frame: Sequence[Line], frame_mark: str) -> Proposal | None:
    """Its fields are then named by their paths."""
    main = max(frame, key=lambda line: len(line.values))
    leaves = leaves_in(main.text.encode())
    numbers = sum(value.is_number for line in frame for value in line.values)
    if not main.text.startswith("{") or numbers > len(main.values) or 2 * len(leaves) < numbers:
        return None
    return Proposal(Wire(Kind.JSON, tuple(leaves), "", frame_mark=frame_mark))


def propose(data: bytes, first: int = 0) -> Proposal | None:
    """A frame is known to begin at byte `first`, or soon after it. Raises Misfit."""
    if not is_text(own := without_announcements(data)):
        return Proposal(wire) if (wire := propose_binary(own)) else None
    frame_mark = frame_mark_in(own)
    raw = _without_checksums(text_lines(own, frame_mark))
    start = _latest(raw)
    lines = lines_of([line_text(line) for line in raw[start:]])
    first_line = len(text_lines(without_announcements(data[:first]), frame_mark))
    if not (cycle := find_cycle(lines, first_line - start)):
        rows = [line.numbers for line in lines[-20:] if line.values]
        if len(set(map(len, rows[-12:]))) == 1 and interleaved_sensors(rows[-12:]) > 1:
            raise Misfit(_INTERLEAVED)
        return None
    try:
        earlier = [Line(line_text(line), [], []) for line in raw[:start][:_MOST_LINES]]
        return _as_json(cycle.lines, frame_mark) or with_header(
            proposal_for(cycle.lines, frame_mark), [*earlier, *lines]
        )
    except ValueError:  # such as too many fields
        return None
