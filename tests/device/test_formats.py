"""Framing, for every format: any chunking, and any garbage."""

import math
import pickle
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.formats import codec_for
from device.formats.protocol import MAX_LINE_BYTES, Confirmation, Frame, Restart
from device.wire import Checksum, Kind, Wire

THREE = ("a", "b", "c")
BINARY = Wire(Kind.BINARY, THREE, "", types="u16 i24 f32", header="AA 55")
WIRES = {
    "delimited": Wire(fields=THREE, clock="a"),
    "prefixed": Wire(fields=THREE, clock="", pattern="start{};{};{}"),
    "spaces": Wire(fields=THREE, clock="", pattern="{} {} {}"),
    "labelled": Wire(fields=THREE, clock="", pattern="a: {}\nb: {}\nc: {}"),
    "a block": Wire(fields=THREE, clock="", pattern="--\n{}\nb 2 = {} V {}"),
    "no line ends": Wire(fields=THREE, clock="", pattern="<{}|{}|{}>", frame_mark=">"),
    "json": Wire(Kind.JSON, ("t", "gas.0", "gas.1"), "t"),
    "bare binary": BINARY,
    "binary with a tail": replace(BINARY, header="A0", tail="C0", big_endian=False),
    **{
        f"binary, {c}": replace(BINARY, checksum=c, checksum_covers_header=True)
        for c in list(Checksum)[1:]
    },
    "modbus": Wire(Kind.MODBUS, THREE, "", types="u16 i32 f32", big_endian=False),
}
each_wire = pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
rows = st.lists(
    st.tuples(
        st.integers(0, 65535), st.integers(-(2**23), 2**23 - 1), st.floats(-1e6, 1e6, width=32)
    ).map(list),
    max_size=6,
)
CALM = [[float(n), 7.0, 0.5] for n in range(1, 9)]


def stream(wire, frames):
    return b"\n" + b"".join(map(codec_for(wire).encode, frames))


def read(wire, *chunks):
    codec = codec_for(wire)
    return [m.values for chunk in chunks for m in codec.feed(chunk) if isinstance(m, Frame)]


def cut(data, cuts):
    return [data[a:b] for a, b in pairwise([0, *sorted(cuts), None])]


@each_wire
@given(sent=rows, cuts=st.lists(st.integers(0, 300)))
def test_any_chunking_gives_the_frames_that_were_sent(wire, sent, cuts):
    assert read(wire, *cut(stream(wire, sent + CALM[:2]), cuts))[: len(sent) + 1] == sent + CALM[:1]


@each_wire
@given(data=st.data(), cuts=st.lists(st.integers(0, 400)))
def test_after_any_garbage_it_recovers_however_that_is_chunked(wire, data, cuts):
    whole = stream(wire, CALM)
    pieces = st.binary(max_size=40) | st.tuples(st.integers(0, 60), st.integers(0, 20)).map(
        lambda p: whole[p[0] : p[0] + p[1]]
    )
    noisy = b"".join(data.draw(st.lists(pieces, max_size=6))) + whole
    frames = read(wire, noisy)
    assert CALM[6] in frames[-2:]
    assert repr(read(wire, *cut(noisy, cuts))) == repr(frames)


@each_wire
@pytest.mark.parametrize("filler", [b"7", b"\xaa\x55\xa0", b"\x01\x03\x0a", b"b=1,", b"["])
def test_an_endless_frame_takes_bounded_memory(wire, filler):
    codec = codec_for(wire)
    for _ in range(20):
        codec.feed(filler * (8000 // len(filler)))
    assert (
        len(pickle.dumps([v for v in vars(codec).values() if isinstance(v, bytes | list)])) < 2000
    )
    assert len(getattr(getattr(codec, "_splitter", None), "_partial", b"")) <= MAX_LINE_BYTES + 1
    assert Frame(CALM[6]) in codec.feed(stream(wire, CALM))


def test_the_lines_in_the_manual():
    codec = codec_for(Wire(fields=("#", *THREE)))
    lines = b"boot\n41,1.902,0.35,24.1*0C\r\n41,1.903,0.35,24.1*0C\n# warm\nOK SAMPLE\r42,1,2,3,\n"
    assert codec.feed(lines) == [
        Frame([41, 1.902, 0.35, 24.1]),
        Confirmation(b"SAMPLE"),
        Frame([42, 1, 2, 3]),
    ]


def test_a_first_line_that_may_be_cut_is_no_frame():
    assert read(WIRES["delimited"], b"12,1,2\n513,1,2\n") == [[513, 1, 2]]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("delimited", b",ovf,2.5"),
        ("prefixed", b"start;nan;inf;2,5;"),
        ("labelled", b"a: nan V, b: ovf, c:2.5%"),
        ("labelled", b"a = nan\nDEBUG: fan=3\nb = err\nc = 2.5"),
        ("json", b'{"t": null, "ok": true, "gas": [NaN, 2.5]}'),
    ],
)
def test_a_failed_reading_is_missing_and_the_rest_is_kept(name, line):
    ((first, second, third),) = read(WIRES[name], b"\n" + line + b"\n")
    assert math.isnan(first) and math.isnan(second) and third == 2.5


@pytest.mark.parametrize("line", [b"a: 1, b: 2.a: 1, c: 3", b"a: 1, b: 2.5.1, c: 3", b"b: 2, c: 3"])
def test_half_lines_run_together_are_no_frame(line):
    assert read(WIRES["labelled"], b"\n" + line + b"\n") == []


def test_a_binary_frame_that_lost_a_byte_is_dropped_even_without_a_checksum():
    whole = stream(BINARY, CALM)
    assert read(BINARY, whole[:27] + whole[28:]) == CALM[:2] + CALM[3:-1]


def test_boot_text_that_comes_again_is_a_restart():
    messages = codec_for(WIRES["spaces"]).feed(
        b"\nE-nose v1 ready\n" + b"Data ready\n1 2 3\n" * 3 + b"E-nose v1 ready\n"
    )
    assert messages == [*[Frame([1, 2, 3])] * 3, Restart()]


def test_a_label_is_not_found_within_a_longer_one():
    lines = b"\na: 1\nold b: 9\nab: 9\nb: 2\nc: 3\n"
    assert read(WIRES["labelled"], lines) == [[1, 2, 3]]


@pytest.mark.parametrize("name", ["delimited", "prefixed", "spaces"])
def test_a_list_with_a_value_more_or_less_is_no_frame(name):
    wire = WIRES[name]
    pattern, joint = wire.phrases[0], wire.phrases[0][-3]
    lines = [f"{pattern}{joint}{{}}", pattern[:-3]]
    assert read(wire, "\n".join(["", *lines, ""]).replace("{}", "5").encode()) == []
