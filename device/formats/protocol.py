"""The decoded messages of any format, the simulator's announcement, and a line splitter."""

import json
import re
from dataclasses import dataclass

from device.profile import Profile
from device.recording import Origin

MAX_LINE_BYTES = 65536
ANNOUNCEMENT = b"#SIMULATOR "
CONFIRMATION = b"OK"


@dataclass(frozen=True)
class Frame:
    values: list[float]
    """One for each field of the wire; NaN for a failed reading."""


@dataclass(frozen=True)
class Confirmation:
    """The instrument has obeyed a command: the next frame is the first of that phase."""

    command: bytes
    """Empty for a bare OK, which stands for the oldest command."""

    def encode(self) -> bytes:
        return b"%s %s\n" % (CONFIRMATION, self.command)


@dataclass(frozen=True)
class Refusal:
    """The instrument will not obey a command."""

    command: bytes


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


Decoded = Frame | Confirmation | Refusal | Restart


class LineSplitter:
    """Bytes in any chunks -> whole lines. A line past the limit is dropped, up to its end."""

    def __init__(self, frame_mark: str = "") -> None:
        """As a wire's: a line is also cut before this word, or after this sign."""
        self._partial, self._after_return = b"", False
        mark = re.escape(frame_mark.encode())
        cut = b"(?<=[^\n])(?=%s)" if frame_mark[:1].isalpha() else b"(?<=%s)"
        self._marks = re.compile(cut % mark) if mark else None

    def feed(self, chunk: bytes) -> list[bytes]:
        text = self._partial + (chunk.removeprefix(b"\n") if self._after_return else chunk)
        self._after_return = chunk.endswith(b"\r") if chunk else self._after_return
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *lines, partial = (self._marks.sub(b"\n", text) if self._marks else text).split(b"\n")
        self._partial = partial[: MAX_LINE_BYTES + 1]
        return [line.strip() for line in lines if len(line) <= MAX_LINE_BYTES]
