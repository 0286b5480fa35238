"""Fixed binary frames: a header, the values, and optionally a checksum and a tail."""

__lazy_modules__ = ["pymodbus.framer"]

import math
import struct
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import xor
from typing import Literal

from pymodbus.framer import FramerRTU

from device.formats.codec import Codec
from device.formats.protocol import Decoded, Frame
from device.messages import Message
from device.wire import Checksum, Wire, from_hex, size_of

CHECKSUM_BYTES = {Checksum.NONE: 0, Checksum.SUM: 1, Checksum.XOR: 1, Checksum.CRC: 2}


def checksum_of(kind: Checksum, data: bytes) -> bytes:
    if kind is Checksum.CRC:
        return FramerRTU.compute_CRC(data).to_bytes(2, "big")
    if kind is Checksum.NONE:
        return b""
    return bytes([sum(data) % 256 if kind is Checksum.SUM else reduce(xor, data, 0)])


class Values:
    """Numbers of given types, side by side in bytes."""

    def __init__(self, types: Sequence[str], big_endian: bool) -> None:
        self.order: Literal["big", "little"] = "big" if big_endian else "little"
        ends = list(accumulate(map(size_of, types)))
        self._places = [(t[0], end - size_of(t), end) for t, end in zip(types, ends, strict=True)]
        self._floats = {4: "f", 8: "d"}
        self._sign = ">" if big_endian else "<"
        self.size = ends[-1] if ends else 0

    def unpack(self, data: bytes) -> list[float]:
        values = [
            struct.unpack(self._sign + self._floats[end - start], data[start:end])[0]
            if kind == "f"
            else float(int.from_bytes(data[start:end], self.order, signed=kind == "i"))
            for kind, start, end in self._places
        ]
        return [value if math.isfinite(value) else math.nan for value in values]

    def pack(self, values: Sequence[float]) -> bytes:
        return b"".join(
            struct.pack(self._sign + self._floats[end - start], value)
            if kind == "f"
            else (round(value) % 256 ** (end - start)).to_bytes(end - start, self.order)
            for (kind, start, end), value in zip(self._places, values, strict=True)
        )


class Binary(Codec):
    """The codec of fixed binary frames.

    Without a checksum, the next frame's header vouches for one that its tail does not.
    That is every frame where there is no tail, and otherwise the first after any garbage.
    """

    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._header, self._tail = from_hex(wire.header), from_hex(wire.tail)
        self._values = Values(wire.value_types, wire.big_endian)
        self._values_end = len(self._header) + self._values.size
        self._size = self._values_end + CHECKSUM_BYTES[wire.checksum] + len(self._tail)
        self._buffer = b""
        self._in_step = False

    def _framed(self, payload: bytes) -> bytes:
        covered = self._header * self.wire.checksum_covers_header + payload
        return self._header + payload + checksum_of(self.wire.checksum, covered) + self._tail

    def encode(self, values: Sequence[float]) -> bytes:
        return self._framed(self._values.pack(values))

    def feed(self, chunk: bytes) -> list[Decoded]:
        data, header, at = self._buffer + chunk, self._header, 0
        frames: list[Decoded] = []
        while (start := data.find(header, at)) >= 0:
            self._in_step &= start == at
            at, end = start, start + self._size
            vouched = self.wire.checksum is not Checksum.NONE or (self._tail and self._in_step)
            if len(data) < end + (0 if vouched else len(header)):
                break
            payload = data[start + len(header) : start + self._values_end]
            self._in_step = data[start:end] == self._framed(payload) and bool(
                vouched or data.startswith(header, end)
            )
            if self._in_step:
                frames.append(Frame(self._values.unpack(payload)))
            else:
                self.misfit = Message("link.binary_misfit")
            at = end if self._in_step else start + 1
        else:
            kept = max(at, len(data) - len(header) + 1)
            self._in_step &= kept == at
            at = kept
        self._buffer = data[at:]
        return frames
