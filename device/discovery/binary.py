"""Proposes a layout of binary frames: the one under which they take fewest bits to tell."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from device.formats.binary import CHECKSUM_BYTES, checksum_of
from device.wire import MAX_FIELDS, Checksum, Kind, Wire, size_of

_FEWEST_FRAMES, _MOST_FRAMES = 10, 28
_LONGEST_FRAME = 520
_TYPES = ("u16", "i16", "f32", "i24", "u24", "i32", "u8")
_USUAL_HEADER_BYTES = b"\xaa\x55\xa5\x5a\xff\xfe\x7e\xa0\x24\x02"
_USUAL_TAIL_BYTES = b"\x0d\x0a\xc0\x03\xee\xff\x55\xbb\x7e"
_MOST_STARTS, _MOST_LENGTHS = 6, 6


def is_proven(wire: Wire) -> bool:
    """By a checksum or a counter, which chance would not give."""
    return wire.checksum is not Checksum.NONE or " " in wire.types


def propose_binary(data: bytes) -> Wire | None:
    """A steady byte may recur within a frame too, so several lengths are weighed."""
    stream, best = np.frombuffer(data, np.uint8), []
    for length in range(3, min(len(stream) // (_FEWEST_FRAMES + 1), _LONGEST_FRAME) + 1):
        count = min(len(stream) // length - 1, _MOST_FRAMES)
        end = stream[len(stream) - (count + 1) * length :]
        frames = end[: count * length].reshape(count, length)
        steady = np.flatnonzero((frames == frames[0]).all(0) & (frames[0] > 0))
        starts = [at for at in steady if frames[0, at] in _USUAL_HEADER_BYTES] or list(steady)
        starts.sort(key=lambda at: _USUAL_HEADER_BYTES.find(frames[0, at]))
        layouts = [
            (not is_proven(wire), bits / length, wire)
            for at in starts[:_MOST_STARTS] * (not (frames == frames[0]).all())
            for bits, wire in _layouts(end[at : at + count * length].reshape(count, length))
        ]
        if layouts:
            best.append((*min(layouts, key=lambda layout: layout[:2]), count))
            if not best[-1][0] or len(best) == _MOST_LENGTHS:
                break
    if not best:
        return None
    # Two frames taken for one cost hardly more, so the longer must be clearly better.
    doubtful, _, wire, _ = min(best, key=lambda b: (b[0], b[1] + 0.02 * best.index(b)))
    return None if doubtful and best[0][3] < _MOST_FRAMES else wire


def _numbers(block: np.ndarray, value_type: str, big_endian: bool) -> np.ndarray:
    size = size_of(value_type)
    cells = block.reshape(len(block), -1, size)[:, :, :: 1 if big_endian else -1]
    if value_type == "f32":
        return np.ascontiguousarray(cells).view(">f4")[:, :, 0]
    values = cells.astype(np.int64) @ 256 ** np.arange(size)[::-1]
    half = 256**size // 2
    return (values + half) % (2 * half) - half if value_type[0] == "i" else values


def _bits(block: np.ndarray, value_type: str, big_endian: bool) -> float:
    """Sensors change little from frame to frame, and seldom sit at the top of their type."""
    values = _numbers(block, value_type, big_endian)
    if value_type == "f32":
        with np.errstate(all="ignore"):
            if not (((np.abs(values) > 1e-6) & (np.abs(values) < 1e9)) | (values == 0)).all():
                return np.inf
        # A converter's counts leave the last bits of a float empty.
        values = _numbers(block, "i32", big_endian)
        values = values // np.maximum(np.gcd.reduce(values), 1)
    changes = np.log2(1 + np.abs(np.diff(values, axis=0))).mean(0)
    sizes = 0 if value_type == "f32" else 0.02 * np.log2(1 + np.abs(values).mean(0))
    return float((1 + changes + sizes).sum())


def _layouts(frames: np.ndarray) -> Iterator[tuple[float, Wire]]:
    steady, length = (frames == frames[0]).all(0), frames.shape[1]
    for head, tail in product((1, 2), (0, 1, 2)):
        if head + tail >= length or not (steady[:head].all() and steady[length - tail :].all()):
            continue
        marks = [(b, _USUAL_HEADER_BYTES) for b in frames[0, :head]]
        marks += [(b, _USUAL_TAIL_BYTES) for b in frames[0, length - tail :]]
        oddity = sum(-1 if byte in usual else 3 for byte, usual in marks)
        checksum, covers = _checksum(frames[:, : length - tail], head)
        body = frames[:, head : length - tail - CHECKSUM_BYTES[checksum]]
        for counter, value_type, big in product(("", "u8", "u16", "u32"), _TYPES, (True, False)):
            skipped = size_of(counter) if counter else 0
            count, rest = divmod(body.shape[1] - skipped, size_of(value_type))
            if rest or not 0 < count < MAX_FIELDS:
                continue
            if counter:
                steps = np.diff(_numbers(body[:, :skipped], counter, big)[:, 0]) % 256**skipped
                if (steps != 1).any():
                    continue
            bits = _bits(body[:, skipped:], value_type, big) + oddity - 4 * bool(counter) + skipped
            yield bits - 8 * CHECKSUM_BYTES[checksum], Wire(
                Kind.BINARY, tuple(map(str, range(1, count + bool(counter) + 1))), "",
                types=f"{counter} {count}*{value_type}".strip(), big_endian=big,
                header=frames[0, :head].tobytes().hex(" ").upper(),
                tail=frames[0, length - tail :].tobytes().hex(" ").upper(),
                checksum=checksum, checksum_covers_header=covers,
            )  # fmt: skip


def _checksum(frames: np.ndarray, head: int) -> tuple[Checksum, bool]:
    rows = [row.tobytes() for row in frames]
    for kind, covers in product(list(Checksum)[1:], (False, True)):
        start, end = (0 if covers else head), -CHECKSUM_BYTES[kind]
        if all(checksum_of(kind, row[start:end]) == row[end:] for row in rows):
            return kind, covers
    return Checksum.NONE, False
