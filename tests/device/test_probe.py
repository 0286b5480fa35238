"""Finding out what an instrument sends."""

from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from device.discovery import probe as probe_module
from device.discovery.pattern import Proposal
from device.discovery.probe import Attempt, Probe
from device.discovery.proposal import propose
from device.formats import codec_for
from device.formats.protocol import Frame
from device.profile import load_profile
from device.simulator.examples import STYLES, in_style
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from device.simulator.virtual_port import NativeEnd
from device.wire import Checksum, Commands, Kind, Wire

termios = pytest.importorskip("termios")
FAST = replace(load_profile(), rate_hz=40, clock_hz=None)


@pytest.mark.parametrize(
    "layout",
    [
        {"header": "A0", "types": "u8 8*i24", "tail": "C0"},
        {"header": "55 AA", "types": "10*u16", "big_endian": False, "checksum": Checksum.XOR},
        {"header": "AA", "types": "u16 6*f32", "big_endian": False, "checksum": Checksum.CRC},
        {"header": "FF FE", "types": "16*u16", "tail": "0D 0A"},
        {
            "header": "7E",
            "types": "u8 128*i16",
            "checksum": Checksum.SUM,
            "checksum_covers_header": True,
        },
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_binary_layouts(layout, seed):
    rng = np.random.default_rng(seed)
    count = int(layout["types"].split()[-1].split("*")[0])
    counted = " " in layout["types"]
    codec = codec_for(Wire(Kind.BINARY, tuple(map(str, range(count + counted))), "", **layout))
    values = (rng.uniform(300, 20000, count) + rng.normal(0, 12, (30, count))).round()
    rows = [[n + 240] * counted + row for n, row in enumerate(values.tolist())]
    data = b"".join(map(codec.encode, rows))[5:]
    assert Frame(rows[10]) in codec_for(propose(data).wire).feed(data)


def test_a_high_byte_that_recurs_within_the_frame_is_no_header():
    rng = np.random.default_rng(0)
    for count, checksum in product(range(3, 9), (Checksum.NONE, Checksum.SUM)):
        wire = Wire(
            Kind.BINARY,
            tuple("abcdefgh"[:count]),
            "",
            types=f"{count}*u16",
            header="AA 55",
            checksum=checksum,
        )
        rows = (rng.uniform(270, 500, count) + rng.normal(0, 2, (40, count))).round().tolist()
        data = b"".join(map(codec_for(wire).encode, rows))
        assert Frame(rows[10]) in codec_for(propose(data).wire).feed(data)


def test_noise_is_no_format():
    assert propose(np.random.default_rng(0).bytes(20_000)) is None


@pytest.mark.parametrize("style", STYLES)
def test_the_probe_reads_each_style_from_the_simulator(style, wait_until):
    profile = in_style(FAST, style)
    wire = profile.full_wire
    commands = replace(profile.commands, confirmed=False)
    given = Proposal(wire) if style == "modbus" else None
    attempt = Attempt(given=given, commands=commands, poll_hz=40)
    with Simulator(Synthetic(0, profile)) as far, closing(Probe(far.port, attempt)) as probe:
        wait_until(lambda: probe.heard.rate_hz)
        heard = probe.heard
    assert (heard.proposal.wire.kind, len(heard.values)) == (wire.kind, len(wire.fields))
    assert heard.values[-2] * profile.sensors[-2].scale == pytest.approx(24, abs=3)
    assert heard.rate_hz == pytest.approx(40, rel=0.25)
    assert (bool(heard.uses.clock), heard.uses.clock_hz) == (bool(wire.clock), profile.clock_hz)


class Uart(NativeEnd):
    """Sends at 57600 baud, and garbles it as a receiver at another rate would."""

    def send(self, data):
        speed = termios.tcgetattr(self._near)[4]
        ratio = {termios.B57600: 1, termios.B115200: 2}.get(speed, 1 / 6)
        bits = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], axis=1, bitorder="little")
        line = np.r_[
            np.pad(bits, ((0, 0), (1, 1)), constant_values=(0, 1)).ravel(), np.ones(70, int)
        ]
        seen, at = [], 0.0
        while (falls := np.flatnonzero(line[int(at) :] == 0)).size:
            at = max(at, int(at) + falls[0])
            seen.append(
                np.packbits(line[(at + np.arange(1.5, 9) / ratio).astype(int)], bitorder="little")
            )
            at += 9.5 / ratio if ratio != 1 else 10
        super().send(b"".join(byte.tobytes() for byte in seen))
        return len(data)


def test_the_baud_rate_is_found_past_one_that_the_driver_refuses(wait_until, monkeypatch):
    monkeypatch.setattr(probe_module, "BAUD_RATES", (115200, 2**40, 9600, 57600))
    monkeypatch.setattr(probe_module, "_SECONDS_TO_JUDGE", 0.3)
    source = Synthetic(0, in_style(FAST, "csv"))
    with Simulator(source, end=Uart()) as far, closing(Probe(far.port, Attempt())) as probe:
        wait_until(lambda: probe.heard.values)
    assert (probe.baud, len(probe.heard.values)) == (57600, 13)


def test_the_probe_writes_nothing_unasked():
    with closing(NativeEnd()) as end:
        with closing(Probe(end.port, Attempt())):
            assert end.receive(0.5) == b""
        assert end.receive(0.05) == b""


def test_a_command_is_tried_and_each_of_its_lines_must_be_confirmed(wait_until, monkeypatch):
    monkeypatch.setattr(probe_module, "REPLY_SECONDS", 0.4)
    attempt = Attempt(commands=Commands(confirmed=True))
    with closing(NativeEnd()) as end, closing(Probe(end.port, attempt)) as probe:
        wait_until(lambda: end.send(b"a: 1, b: 2\n") and probe.heard.values)
        for answer in (b"OK PUMP ON\na: 3, b: 4\nOK\n", b"OK PUMP ON\nERR 5\n"):
            probe.try_command(r"PUMP ON\r\nVALVE AIR\r\n")
            assert end.receive(10) == b"PUMP ON\r\nVALVE AIR\r\n"
            count = len(probe.replies)
            end.send(answer)
            wait_until(lambda count=count: len(probe.replies) > count)
    good, bad = probe.replies
    assert good.is_confirmed and good.lines == ("OK PUMP ON", "OK")
    assert "did not confirm VALVE AIR" in bad.problem and bad.lines == ("OK PUMP ON", "ERR 5")
