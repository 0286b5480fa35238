"""The wire protocol, in both directions. docs/instrument.md is its specification."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import xor

from device.profile import Profile
from device.recording import Origin

STOP = "STOP"
"""The other commands are the names of the phases."""
MAX_LINE_BYTES = 65536
_ANNOUNCEMENT = b"#SIMULATOR "
_CONFIRMATION = b"OK "


@dataclass(frozen=True)
class Frame:
    ticks: int
    values: list[float]

    def encode(self) -> bytes:
        body = ",".join(map(repr, [self.ticks, *self.values])).encode()
        return b"%s*%02X\n" % (body, _checksum(body))


@dataclass(frozen=True)
class Confirmation:
    """The instrument has obeyed a command: the next frame is the first of that phase."""

    command: str

    def encode(self) -> bytes:
        return _CONFIRMATION + self.command.encode() + b"\n"


@dataclass(frozen=True)
class Announcement:
    """The far end is the simulator, and this is the instrument that it plays."""

    origin: Origin
    profile: Profile

    def encode(self) -> bytes:
        body = json.dumps({"origin": self.origin, "profile": self.profile.to_dict()})
        return _ANNOUNCEMENT + body.encode() + b"\n"


Message = Frame | Confirmation | Announcement


class LineSplitter:
    """Bytes in any chunks -> whole lines. A line past the limit is dropped, up to its end."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, chunk: bytes) -> Iterable[bytes]:
        *lines, partial = (self._partial + chunk).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[: MAX_LINE_BYTES + 1]
        return [line.strip() for line in lines if 0 < len(line) <= MAX_LINE_BYTES]


def _checksum(body: bytes) -> int:
    return reduce(xor, body, 0)


def decode(line: bytes) -> Message | None:
    """None for boot text, comments and corrupt lines."""
    try:
        if line.startswith(_CONFIRMATION):
            return Confirmation(line.removeprefix(_CONFIRMATION).decode())
        if line.startswith(_ANNOUNCEMENT):
            fields = json.loads(line.removeprefix(_ANNOUNCEMENT))
            replayed = fields["origin"] == Origin.REPLAYED
            origin = Origin.REPLAYED if replayed else Origin.SIMULATED
            return Announcement(origin, Profile.from_dict(fields["profile"]))
        body, starred, checksum = line.partition(b"*")
        if starred and int(checksum, 16) != _checksum(body):
            return None
        ticks, *readings = body.split(b",")
        values = [float(reading) if reading.strip() else math.nan for reading in readings]
        return Frame(int(ticks), [v if math.isfinite(v) else math.nan for v in values])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
