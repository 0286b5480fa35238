"""Frames as lines of JSON."""

import json
import math
import re
from collections.abc import Iterator, Sequence

from device.formats.lines import Lines, number
from device.messages import Message
from device.wire import distinct

_BARE_FAILURE = re.compile(rb"(?<=[:,\[]) *-?(?:nan|inf|ovf)\b", re.IGNORECASE)
_MOST_DEPTH = 6


def _members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Firmware that prints its JSON by hand may use a key twice."""
    if len(members := dict(pairs)) == len(pairs):
        return members
    return dict(
        zip(distinct([key for key, _ in pairs]), (value for _, value in pairs), strict=True)
    )


def _walk(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    if isinstance(node, dict | list) and len(path) < _MOST_DEPTH:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, (*path, str(key)))
    elif node is None or type(node) is float:
        yield ".".join(path), number(str(node))


def leaves_in(line: bytes) -> dict[str, float]:
    """The numbers in a line of JSON, by paths such as `gas.2`."""
    if not line.startswith((b"{", b"[")):
        return {}
    try:
        text = _BARE_FAILURE.sub(b"null", line)
        return dict(_walk(json.loads(text, parse_int=float, object_pairs_hook=_members), ()))
    except ValueError, RecursionError:
        return {}


class JsonLines(Lines):
    def _read(self, line: bytes) -> list[list[float]]:
        leaves = leaves_in(line)
        try:
            return [[leaves[name] for name in self.wire.fields]]
        except KeyError as error:
            if leaves:
                self.misfit = Message("link.field_lacking", field=error)
            return []

    def encode(self, values: Sequence[float]) -> bytes:
        document: dict[str, object] = {}
        for name, value in zip(self.wire.fields, values, strict=True):
            key, dot, _ = name.partition(".")
            entry = None if math.isnan(value) else value
            document[key] = [*document.get(key, []), entry] if dot else entry  # type: ignore[misc]
        return json.dumps(document).encode() + b"\n"
