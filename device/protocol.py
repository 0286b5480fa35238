"""What comes over a port, whatever the format, and how the simulator makes itself known."""

import json
from dataclasses import dataclass

from device.profile import Profile
from device.recording import Origin

MAX_LINE_BYTES = 65536
ANNOUNCEMENT = b"#SIMULATOR "
CONFIRMATION = b"OK "


@dataclass(frozen=True)
class Frame:
    values: list[float]
    """One for each field of the wire; NaN for a failed reading."""


@dataclass(frozen=True)
class Confirmation:
    """The instrument has obeyed a command: the next frame is the first of that phase."""

    command: bytes

    def encode(self) -> bytes:
        return CONFIRMATION + self.command + b"\n"


@dataclass(frozen=True)
class Announcement:
    """The far end is the simulator, and this is the instrument that it plays."""

    origin: Origin
    profile: Profile
    binding: bool = False
    """A replay brings its own sensors and phases, whatever profile was chosen."""

    def encode(self) -> bytes:
        body = {"origin": self.origin, "profile": self.profile.to_dict(), "binding": self.binding}
        return b"\n" + ANNOUNCEMENT + json.dumps(body).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> Announcement | None:
        try:
            fields = json.loads(line.removeprefix(ANNOUNCEMENT))
            origin = Origin.REPLAYED if fields["origin"] == Origin.REPLAYED else Origin.SIMULATED
            return cls(origin, Profile.from_dict(fields["profile"]), bool(fields["binding"]))
        except ValueError, KeyError, TypeError, RecursionError:
            return None


@dataclass(frozen=True)
class Restart:
    """The text that the instrument printed when it first booted has come again."""


Message = Frame | Confirmation | Restart


class LineSplitter:
    """Bytes in any chunks -> whole lines. A line past the limit is dropped, up to its end."""

    def __init__(self) -> None:
        self._partial = b""

    @property
    def is_within_line(self) -> bool:
        return bool(self._partial)

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, partial = (self._partial + chunk).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[: MAX_LINE_BYTES + 1]
        return [line.strip() for line in lines if 0 < len(line) <= MAX_LINE_BYTES]
