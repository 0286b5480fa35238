"""Whole tests with each style of firmware, and faults that need one, through real ports."""

import asyncio
import os
import threading
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pymodbus import FramerType
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from device.link import exchange, ports
from device.link import link as link_module
from device.link.journal import Ticket
from device.link.link import Link, State
from device.profile import Phase, PortSettings, Sensor, load_profile
from device.recording import Origin
from device.simulator.examples import STYLES, in_style
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from device.simulator.virtual_port import NativeEnd, SocketEnd
from device.wire import Commands, Kind, Wire

BRIEF = replace(
    load_profile(),
    rate_hz=40,
    clock_hz=None,
    baseline_seconds=0.3,
    sample_seconds=0.8,
    purge_seconds=0.2,
)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(link_module, "RETRY_SECONDS", 0.05)


def connected(port, profile):
    link = Link(port, profile)
    assert link.settled.wait(20) and link.state is State.READY, link.problem
    return closing(link)


def wide(count):
    return replace(BRIEF, sensors=tuple(Sensor(f"S{n}", climate=n % 13 > 10) for n in range(count)))


@pytest.mark.parametrize(
    ("style", "base", "end"),
    [
        *((style, BRIEF, NativeEnd) for style in STYLES),
        ("modbus", wide(128), NativeEnd),
        ("labelled", wide(1), SocketEnd),
        ("binary", replace(wide(128), rate_hz=200), SocketEnd),
    ],
)
def test_a_whole_test_in_each_style(style, base, end, tmp_path, wait_until):
    profile = in_style(base, style)
    with Simulator(Synthetic(0, profile), end=end()) as far, connected(far.port, profile) as link:
        test = link.start_test(tmp_path / "journal", Ticket())
        if style == "csv":  # it has no valve
            wait_until(lambda: test.awaits_operator and len(test.frames) > 20)
            assert test.phase is Phase.BASELINE
            far.enter(Phase.SAMPLE)
            link.begin_sample()
        recording = test.finished.result(20)
    assert (recording.interruption, recording.origin, recording.profile) == (
        None,
        Origin.SIMULATED,
        profile,
    )
    assert recording.duration(Phase.SAMPLE) == pytest.approx(0.8, abs=0.1)
    first = recording.values[:, 0]
    assert first[0] == pytest.approx(1.9, abs=0.2) and first.max() > first[0] + 0.03


def test_the_simulators_own_profile_is_taken_where_none_was_chosen():
    source = Synthetic(0, in_style(BRIEF, "binary"))
    with Simulator(source) as far, connected(far.port, load_profile()) as link:
        assert link.profile == source.profile


def test_an_abort_sends_the_stop_command(tmp_path, wait_until):
    heard = []

    class Overheard(NativeEnd):
        def receive(self, timeout):
            heard.append(super().receive(timeout))
            return heard[-1]

    profile = in_style(replace(BRIEF, sample_seconds=60), "binary")
    with Simulator(Synthetic(0, profile), end=Overheard()) as far:
        with connected(far.port, profile) as link:
            link.start_test(tmp_path / "journal", Ticket())
            wait_until(lambda: far.phase is Phase.SAMPLE)
            link.end_test("Stopped.")
            wait_until(lambda: b"".join(heard).endswith(b"\x55\xaa\x01\x00\x0dsb"))
        wait_until(lambda: b"".join(heard).endswith(b"\x0ds"))


def test_a_pulled_cable_comes_back_under_another_name(tmp_path, wait_until, monkeypatch):
    def plugged(name, serial="E-NOSE"):
        return SimpleNamespace(device=name, vid=1, pid=2, serial_number=serial)

    profile = in_style(replace(BRIEF, sample_seconds=60), "json")
    first, second, stranger = Simulator(Synthetic(0, profile)), NativeEnd(), NativeEnd()
    monkeypatch.setattr(ports, "_listed", lambda: listed)
    listed = [plugged(first.port)]
    with closing(stranger), connected(first.port, profile) as link:
        test = link.start_test(tmp_path / "journal", Ticket())
        wait_until(lambda: len(test.frames) > 20)
        listed = [plugged(stranger.port, "BALANCE")]
        first.close()
        recording = test.finished.result(20)
        assert "was lost" in recording.interruption and len(recording.values) > 20
        wait_until(lambda: link.state is State.RECONNECTING)
        assert stranger.receive(0.2) == b"" and "was lost" in link.problem
        with Simulator(Synthetic(0, profile), end=second):
            listed = [*listed, plugged(second.port)]
            wait_until(lambda: link.state is State.READY)
            assert list(link.notices) == [f"The instrument is back, on {second.port}."]
            link.close()


def test_a_silent_instrument_is_woken_again(tmp_path, wait_until, monkeypatch):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0.8)
    profile = in_style(replace(BRIEF, baseline_seconds=60), "binary")
    with Simulator(Synthetic(0, profile)) as far, connected(far.port, profile) as link:
        test = link.start_test(tmp_path / "journal", Ticket())
        wait_until(lambda: far.phase is Phase.BASELINE and len(test.frames) > 3)
        far._streaming = False  # as after a reboot
        assert "gone silent" in test.finished.result(20).interruption
        wait_until(lambda: link.notices and link.state is State.READY)


def test_setting_the_pcs_clock_disturbs_no_test(tmp_path, wait_until, monkeypatch):
    profile, real = in_style(BRIEF, "prefixed"), time.time
    with Simulator(Synthetic(0, profile)) as far, connected(far.port, profile) as link:
        test = link.start_test(tmp_path / "journal", Ticket())
        wait_until(lambda: test.phase is Phase.SAMPLE)
        monkeypatch.setattr(time, "time", lambda: real() - 3600)
        recording = test.finished.result(20)
    assert recording.duration(Phase.SAMPLE) == pytest.approx(0.8, abs=0.1)
    assert (np.diff(recording.time) > 0).all() and "clock has changed" in link.notices[0]


def test_the_simulator_drops_what_is_not_read_in_time(wait_until):
    with Simulator(Synthetic(0, replace(wide(128), rate_hz=500))) as far:
        near = os.open(far.port, os.O_RDONLY | os.O_NOCTTY)
        wait_until(lambda: far.dropped > 10)
        os.close(near)


@pytest.mark.soak
def test_modbus_against_the_librarys_own_server(monkeypatch, wait_until):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0.8)
    blocks = [
        SimData(20, values=-1234, datatype=DataType.INT16),
        SimData(21, values=2.5, datatype=DataType.FLOAT32),
    ]
    bits = [SimData(0, count=2, values=False, datatype=DataType.BITS)]
    loop = asyncio.new_event_loop()

    async def serve():
        server = ModbusTcpServer(
            SimDevice(7, (bits, bits[:], blocks, blocks[:])),
            framer=FramerType.RTU,
            address=("127.0.0.1", 0),
        )
        await server.serve_forever(background=True)
        return server

    server = loop.run_until_complete(serve())
    (thread := threading.Thread(target=loop.run_forever)).start()
    port = f"socket://127.0.0.1:{server.transport.sockets[0].getsockname()[1]}"
    wire = Wire(Kind.MODBUS, ("a", "b"), "", types="i16 f32", device=7, register=20)
    sensors = (Sensor("a", scale=0.5, offset=1), Sensor("b"))
    profile = replace(BRIEF, sensors=sensors, wire=wire, commands=Commands())
    try:
        with connected(port, profile) as link:
            assert (
                link.recent().values[-1].tolist() == [-616, 2.5] and link.origin is Origin.MEASURED
            )
        with closing(Link(port, replace(profile, wire=replace(wire, register=900)))) as link:
            assert link.settled.wait(20) and "refuses to read" in link.problem
        writes = Commands(idle="coil 1=1; coils 2=1,0; write 20=9; registers 20=8,16448")
        with connected(port, replace(profile, commands=writes)) as link:
            wait_until(lambda: link.recent().values[-1].tolist() == [5, 3])
        with closing(Link(port, replace(profile, commands=Commands(idle="write 900=1")))) as link:
            assert link.settled.wait(20) and "refuses the command write 900=1" in link.problem
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def test_modbus_keeps_its_silence_and_a_write_that_is_never_answered_is_told(monkeypatch):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(exchange, "_MODBUS_PATIENCE_SECONDS", 0.05)
    silences, writes = [], []

    class Deaf(NativeEnd):
        sent_at = 0

        def send(self, data):
            self.sent_at = time.monotonic() if data[:2] == b"\x01\x03" else self.sent_at
            return super().send(data)

        def receive(self, timeout):
            if data := super().receive(timeout):
                silences.append(time.monotonic() - self.sent_at)
            writes.extend([data] * (data[:2] == b"\x01\x06"))
            return b"" if data[:2] == b"\x01\x06" else data

    profile = in_style(replace(BRIEF, port=PortSettings(1200), boot_seconds=20), "modbus")
    monkeypatch.setattr(Link, "_why_no_frames", lambda *_: None)
    source = Synthetic(0, profile)
    with Simulator(source, end=Deaf()) as far, closing(Link(far.port, profile)) as link:
        assert link.settled.wait(20) and "did not confirm write 500=0" in link.problem
    assert len(writes) >= 3 and np.median(silences) >= 3.5 * 11 / 1200
