"""The shared parts of the text formats: lines, numbers, checksums, replies and boot text."""

import math
import re
from abc import abstractmethod
from functools import reduce
from operator import xor

from device.formats.codec import Codec
from device.formats.protocol import (
    ANNOUNCEMENT,
    Confirmation,
    Decoded,
    Frame,
    LineSplitter,
    Restart,
)
from device.messages import Message
from device.wire import Wire

BAD_CHECKSUM = Message("link.bad_checksum")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_FULL_WIDTH = str.maketrans("：，；＝（）", ":,;=()")
_CHECKSUM = re.compile(rb"([^*]*)\*([\dA-Fa-f]{1,2})")
_DEGREES = re.compile(rb"[^:=]*[:=].*\*[CF]")  # as in "Temp: 24 *C"
_OK = re.compile(rb"OK(?:[\s:,]+(.*))?", re.IGNORECASE)
_BOOT = re.compile(rb"boot|ready|init|start|warm|reset|rst:|calibrat|\bv\d", re.IGNORECASE)
_MOST_BOOT_LINES = 50


def number(text: str) -> float:
    """NaN for a failed reading, which is anything but a finite number."""
    try:
        value = float.fromhex(text) if "x" in text or "X" in text else float(text.replace(",", "."))
    except ValueError, OverflowError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def line_text(line: bytes) -> str:
    """Without the codes that colour a terminal, and with Chinese punctuation made plain."""
    text = _COLOUR_CODE.sub("", line.decode(errors="replace")).strip()
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def checksum(body: bytes) -> int:
    return reduce(xor, body, 0)


def without_checksum(line: bytes) -> bytes | None:
    """None if it ends in one that fails. NMEA leaves the leading $ out of it, and others do not."""
    if b"*" not in line or not (match := _CHECKSUM.fullmatch(line)):
        return line
    if int(match[2], 16) in (checksum(match[1]), checksum(match[1].lstrip(b"$!"))):
        return match[1]
    return line if _DEGREES.fullmatch(line) else None


class Lines(Codec):
    """The base codec of text formats. It passes over boot text and status lines."""

    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._splitter = LineSplitter(wire.frame_mark)
        self._mid_line, self._frames_since_boot = True, 0
        self._boot_lines: set[bytes] = set()

    def feed(self, chunk: bytes) -> list[Decoded]:
        messages: list[Decoded] = []
        for line in self._splitter.feed(chunk):
            # The first line may lack its start, and 512 would pass for 12.
            may_be_cut, self._mid_line = self._mid_line, False
            if line.startswith(ANNOUNCEMENT):
                continue
            if not may_be_cut and (frames := self._read(line)):
                messages += map(Frame, frames)
                self._frames_since_boot += len(frames)
                self.misfit = ""
            elif reply := _OK.fullmatch(line):
                messages.append(Confirmation((reply[1] or b"").upper()))
            elif self._is_restart(line):
                messages.append(Restart())
        return messages

    def _is_restart(self, line: bytes) -> bool:
        if not self._frames_since_boot:
            if len(self._boot_lines) < _MOST_BOOT_LINES and _BOOT.search(line[:200]):
                self._boot_lines.add(line)
        elif self._frames_since_boot == 1:
            self._boot_lines.discard(line)  # such as "Data ready", which comes with each frame
        elif line in self._boot_lines:
            self._frames_since_boot = 0
            return True
        return False

    @abstractmethod
    def _read(self, line: bytes) -> list[list[float]]:
        """The frames that this line completes."""
