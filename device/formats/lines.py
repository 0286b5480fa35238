"""Frames as lines of text: delimited, labelled or JSON."""

import json
import math
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import xor

from device.formats.codec import Codec
from device.protocol import CONFIRMATION, Confirmation, Frame, LineSplitter, Message, Restart
from device.wire import Wire

_FAILED = {"", "ovf", "null", "none", "err", "error", "-", "--"}  # "ovf" is Arduino's
_VALUE = re.compile(
    r"[:=] *(?>([-+]?(?:(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
    r"|(?i:nan|inf|ovf|null|err(?:or)?)\b)"
    r"|(?=[,;|\t]|$)))(?!:\d|\.\w)"  # which would be a time, or two half lines
)
_UNIT = re.compile(r"[^\s,;|]+(?=[\s,;|])| (?:pp[mb]|[mk]?V|k?[oO]hms?|[°*]?[CF]|%|h?Pa)\s")
_LABEL = re.compile(r"(?<![\w.])[^\W\d][^,;|:=\t]{0,60}$")
_BARE_FAILURE = re.compile(rb"(?<=[:,\[]) *-?(?:nan|inf|ovf)\b", re.IGNORECASE)
_BOOT = re.compile(rb"boot|ready|init|start|warm|reset|rst:|calibrat|\bv\d", re.IGNORECASE)
_MOST_JSON_DEPTH = 6


def number(text: str) -> float:
    """NaN for a failed reading. Raises ValueError for anything else that is no number."""
    try:
        value = float(text)
    except ValueError:
        if text.strip().lower() in _FAILED:
            return math.nan
        raise
    return value if math.isfinite(value) else math.nan


def _written(value: float) -> str:
    return str(int(value)) if value == value and value == int(value) else repr(value)


def _xor(body: bytes) -> int:
    return reduce(xor, body, 0)


def cells_in(line: bytes, separator: str) -> list[str]:
    """Raises ValueError if the line ends in a checksum that does not match."""
    body, starred, checksum = line.partition(b"*")
    if starred and int(checksum, 16) != _xor(body):
        raise ValueError("checksum")
    text = body.decode(errors="replace")
    if separator == ",":
        return text.split(",")
    return text.replace(",", ".").split(None if separator == " " else separator)


def pairs_in(line: bytes) -> list[tuple[str, float]]:
    """A label reaches back to the value before it, or to that value's unit."""
    text, pairs, start = line.decode(errors="replace"), [], 0
    for value in _VALUE.finditer(text):
        before = text[start : value.start()].rstrip()
        if start and (unit := _UNIT.match(before)):
            before = before[unit.end() :]
        if label := _LABEL.search(before[-80:]):
            pairs.append((label[0], number(value[1].replace(",", "."))))
        start = value.end()
    return pairs


def leaves_in(line: bytes) -> dict[str, float]:
    """The numbers in a line of JSON, by paths such as `gas.2`."""

    def walk(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, float]]:
        if isinstance(node, dict | list) and len(path) < _MOST_JSON_DEPTH:
            for key, child in node.items() if isinstance(node, dict) else enumerate(node):
                yield from walk(child, (*path, str(key)))
        elif node is None or type(node) is float:
            yield ".".join(path), number(str(node))

    try:
        return (
            dict(walk(json.loads(_BARE_FAILURE.sub(b"null", line), parse_int=float), ()))
            if line[:1] in b"{["
            else {}
        )
    except ValueError, RecursionError:
        return {}


class _Lines(Codec):
    """Lines that are no frames, such as boot text and status lines, are passed over."""

    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._splitter = LineSplitter()
        self._mid_line, self._has_begun = True, False
        self._boot_lines: set[bytes] = set()

    def feed(self, chunk: bytes) -> list[Message]:
        messages: list[Message] = []
        if self._mid_line and chunk[:1] in (b"\n", b"\r") and not self._splitter.is_within_line:
            self._mid_line = False
        for line in self._splitter.feed(chunk):
            if line.startswith(CONFIRMATION) and not any(map(line.__contains__, b",;:=")):
                messages.append(Confirmation(line.removeprefix(CONFIRMATION)))
            # The first line may lack its start, and 512 would pass for 12.
            elif not (self._mid_line or line.startswith(b"#SIM")) and (values := self._read(line)):
                messages.append(Frame(values))
                self._has_begun = True
            elif line in self._boot_lines and self._has_begun:
                messages.append(Restart())
                self._has_begun = False
            elif (
                not self._has_begun
                and len(self._boot_lines) < 50
                and _BOOT.search(line[:200])
                and b"#SIM" not in line
            ):
                self._boot_lines.add(line)
            self._mid_line = False
        return messages

    @abstractmethod
    def _read(self, line: bytes) -> list[float] | None: ...


class Delimited(_Lines):
    def _read(self, line: bytes) -> list[float] | None:
        wire = self.wire
        try:
            cells = cells_in(line, wire.separator)
            if not cells or not cells[0].startswith(wire.prefix):
                return None
            if wire.prefix:
                cells[0] = cells[0].removeprefix(wire.prefix)
                cells = cells[not cells[0].strip() :]
            if len(cells) == len(wire.fields) + 1 and not cells[-1].strip():
                cells.pop()
            if len(cells) != len(wire.fields):
                count = len(list(map(number, cells)))
                self.misfit = (
                    f"Its lines have {count} values, and the profile has {len(wire.fields)}."
                )
                return None
            return [
                number(c) if name else math.nan for name, c in zip(wire.fields, cells, strict=True)
            ]
        except ValueError:
            return None

    def encode(self, values: Sequence[float]) -> bytes:
        cells = [*filter(None, [self.wire.prefix]), *map(_written, values)]
        body = self.wire.separator.join(cells).encode()
        return b"%s*%02X\n" % (body, _xor(body)) if self.wire.clock else body + b"\r\n"


class Labelled(_Lines):
    """A frame may stand on one line or on several, and has every field in turn."""

    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._known = set(wire.fields)
        self._values: list[float] = []

    def _read(self, line: bytes) -> list[float] | None:
        fields = self.wire.fields
        for name, value in pairs_in(line):
            if name == fields[0]:
                self._values = [value]
            elif name in self._known:
                in_turn = 0 < len(self._values) < len(fields) and name == fields[len(self._values)]
                self._values = [*self._values, value] if in_turn else []
                if not in_turn:
                    self.misfit = f"Its labels are not the profile's, in turn, up to {name}."
        if len(self._values) < len(fields):
            return None
        values, self._values = self._values, []
        return values

    def encode(self, values: Sequence[float]) -> bytes:
        form, joint = ("{}={}", ",") if self.wire.clock else ("{}: {}", ", ")
        pairs = (form.format(n, _written(v)) for n, v in zip(self.wire.fields, values, strict=True))
        return joint.join(pairs).encode() + b"\r\n"


class JsonLines(_Lines):
    def _read(self, line: bytes) -> list[float] | None:
        leaves = leaves_in(line)
        try:
            return [leaves[name] for name in self.wire.fields]
        except KeyError as error:
            if leaves:
                self.misfit = f"Its lines lack the field {error}."
            return None

    def encode(self, values: Sequence[float]) -> bytes:
        document: dict[str, object] = {}
        for name, value in zip(self.wire.fields, values, strict=True):
            key, dot, _ = name.partition(".")
            entry = None if math.isnan(value) else value
            document[key] = [*document.get(key, []), entry] if dot else entry  # type: ignore[misc]
        return json.dumps(document).encode() + b"\n"
