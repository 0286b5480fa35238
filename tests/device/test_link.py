"""Through real ptys and sockets."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import serial

from device.discovery import listener
from device.errors import UserError
from device.link import link as link_module
from device.link import ports
from device.link.journal import Ticket, read_journal
from device.link.link import Link, State
from device.profile import Phase, PortSettings, Sensor, load_profile
from device.recording import Origin, Recording
from device.simulator.sensor_array import simulate_recording
from device.simulator.simulator import Simulator
from device.simulator.sources import Replay, Synthetic
from device.simulator.virtual_port import NativeEnd, SocketEnd
from device.wire import Commands

SMALL = replace(
    load_profile(),
    sensors=(Sensor("a"), Sensor("b")),
    rate_hz=1,
    clock_hz=1,
    baseline_seconds=2,
    sample_seconds=6,
    purge_seconds=2,
)


def run_test(port, journal):
    with closing(Link(port, load_profile())) as link:
        assert link.settled.wait(20)
        return link.start_test(journal, Ticket()).finished.result(60)


class Firmware:
    """An instrument written from the manual alone, and played by hand."""

    def __init__(self, journal, profile=SMALL):
        self.end, self.journal, self.heard = NativeEnd(), journal, b""
        self.link = Link(self.end.port, profile)

    def confirm(self, command):
        for _ in range(1000):
            if command.encode() in self.heard:
                self.heard = self.heard.partition(command.encode())[2]
                self.end.send(f"OK {command}\r\n".encode())
                return
            self.heard += self.end.receive(0.01)
        pytest.fail(f"{command} never came")

    def frames(self, *counters):
        self.end.send(b"".join(b"%d,%d,0.5\r\n" % (n, n) for n in counters))

    def up_to_the_sample(self, first=0):
        self.end.send(b"\xff\x00boot v1.2\r\n3,0.")
        self.end.send(b"\n")
        self.confirm("STOP")
        self.frames(first)
        assert self.link.settled.wait(20) and self.link.state is State.READY
        test = self.link.start_test(self.journal, Ticket())
        self.confirm("BASELINE")
        self.frames(first + 1, first + 2)
        self.confirm("SAMPLE")
        return test


@pytest.fixture
def firmware(tmp_path):
    firmware = Firmware(tmp_path / "journal")
    yield firmware
    firmware.link.close()
    if firmware.end:
        firmware.end.close()


@pytest.mark.parametrize("end", [NativeEnd, SocketEnd])
def test_a_simulated_test_has_the_papers_shape_and_is_journalled(end, tmp_path):
    with Simulator(Synthetic(seed=1), 400, end()) as simulator:
        recording = run_test(simulator.port, tmp_path / "journal")
    assert recording.values[recording.rows(Phase.SAMPLE)].shape == (675, 13)
    assert recording.duration(Phase.BASELINE) > 19.99
    assert recording.duration(Phase.PURGE) == pytest.approx(60, abs=1e-4)
    assert (recording.origin, recording.interruption) == (Origin.SIMULATED, None)
    journalled = read_journal((tmp_path / "journal").read_bytes(), "journal")[1]
    assert np.array_equal(journalled.values, recording.values)
    assert np.array_equal(journalled.time, recording.time) and journalled.interruption is None


def test_a_replay_keeps_values_phases_and_an_uneven_clock(tmp_path):
    rng = np.random.default_rng(0)
    whole = simulate_recording(rng, True)
    kept = np.r_[0:400, 420 : len(whole.values)]
    time = np.round(whole.time + rng.uniform(0, 0.03, len(whole.time)), 6)[kept]
    source = Recording(whole.sensors, whole.values[kept], time, whole.phase[kept])
    with Simulator(Replay(source), 400) as simulator:
        replayed = run_test(simulator.port, tmp_path / "journal")
    assert replayed.origin is Origin.REPLAYED
    assert np.array_equal(replayed.values, source.values)
    assert np.array_equal(replayed.phase, source.phase)
    assert np.array_equal(replayed.elapsed(Phase.SAMPLE), source.elapsed(Phase.SAMPLE))


def test_a_replay_of_simulated_data_stays_simulated():
    assert Replay(simulate_recording(np.random.default_rng(0), True)).origin is Origin.SIMULATED


def test_firmware_from_the_manual_completes_a_test_across_a_counter_wrap(firmware):
    test = firmware.up_to_the_sample(first=65530)
    firmware.frames(65533, 65534, 65535, 0, 1, 2, 3)
    firmware.confirm("PURGE")
    firmware.frames(4)
    recording = test.finished.result(20)
    firmware.confirm("STOP")
    assert recording.origin is Origin.MEASURED
    assert recording.time.tolist() == list(range(10))
    assert recording.phase.tolist() == [0] * 2 + [1] * 6 + [2] * 2


def test_a_corrupt_frame_shows_as_a_gap(firmware):
    test = firmware.up_to_the_sample()
    firmware.end.send(b"3,3,0.5\n4,4\n5,5,0.5*00\n")
    firmware.frames(6, 7, 8, 9, 10)
    assert test.finished.result(20).elapsed(Phase.SAMPLE).tolist() == [0, 3, 4, 5]


def test_a_restart_ends_the_test_and_keeps_what_came(firmware):
    test = firmware.up_to_the_sample(first=100)
    firmware.frames(103, 104, 0, 1)
    recording = test.finished.result(20)
    assert recording.interruption == "The instrument restarted." and len(recording.values) == 4


def test_a_pulled_cable_ends_the_test_and_keeps_what_came(firmware, wait_until):
    test = firmware.up_to_the_sample()
    firmware.frames(3, 4)
    wait_until(lambda: len(test.frames) == 4)
    firmware.end.close()
    firmware.end = None
    recording = test.finished.result(20)
    assert "was lost" in recording.interruption and len(recording.values) == 4


def test_a_journal_torn_by_a_crash_gives_its_whole_frames(firmware, wait_until):
    firmware.up_to_the_sample()
    firmware.frames(3, 4)
    wait_until(lambda: firmware.journal.read_bytes().count(b"\n") == 5)
    recording = read_journal(firmware.journal.read_bytes()[:-4], "journal")[1]
    assert recording.values[:, 0].tolist() == [1, 2, 3]
    assert recording.interruption == "The program closed during the test."


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"", "Nothing arrives"),
        (b"1,2,3\n", "have 3 values"),
        (b"a: 1, b: 2\n", "another form"),
        (b"1,2,3*00\n", "fail their checksum"),
        (b"\xf0\x9c\n", "115200 baud"),
    ],
)
def test_a_wrong_instrument_is_explained(sent, cause, monkeypatch):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(listener, "SETTLING_SECONDS", 0.1)
    with closing(NativeEnd()) as end, closing(Link(end.port, load_profile())) as link:
        while not link.settled.wait(0.01):
            end.send(sent)
    assert cause in link.problem and link.needs_set_up == bool(sent)


def test_a_busy_or_absent_port_is_explained(tmp_path):
    with Simulator(Synthetic()) as simulator, closing(Link(simulator.port, SMALL)) as first:
        first.settled.wait(20)
        for port, cause in ((simulator.port, "in use"), (str(tmp_path / "no"), "No such file")):
            with closing(Link(port, SMALL)) as link:
                assert link.settled.wait(20) and cause in link.problem


@pytest.mark.parametrize(("code", "cause"), [(5, "is in use"), (31, "not functioning")])
def test_windows_errors_are_told_apart(code, cause, monkeypatch):
    def refuse(self):
        raise serial.SerialException(
            f"could not open port 'COM3': PermissionError(13, '拒绝访问。', None, {code})"
        )

    monkeypatch.setattr(serial.Serial, "open", refuse)
    with pytest.raises(UserError, match=cause):
        ports.open_port("COM3", PortSettings())


def test_the_ports_settings_are_the_profiles():
    termios = pytest.importorskip("termios")
    settings = PortSettings(9600, stop_bits=2, dtr=False)
    with closing(NativeEnd()) as end, ports.open_port(end.port, settings) as port:
        assert termios.tcgetattr(port.fd)[2] & termios.CSTOPB
        assert (port.dtr, port.rts) == (False, True)


def test_a_board_that_warms_up_is_waited_for_and_its_words_are_shown(
    tmp_path, wait_until, monkeypatch
):
    monkeypatch.setattr(link_module, "PATIENCE_SECONDS", 0.1)
    board = Firmware(tmp_path / "journal", replace(SMALL, rate_hz=30, clock_hz=30))
    with closing(board.end), closing(board.link) as link:
        wait_until(lambda: board.end.send(b"Heating, 60 s\r\n") and link.says == "Heating, 60 s")
        time.sleep(1.4)  # past the patience with readings, and with replies
        assert link.state is State.CONNECTING
        board.confirm("STOP")
        board.frames(1)
        assert link.settled.wait(20) and (link.state, link.says) == (State.READY, "")


@pytest.mark.parametrize("closes", [False, True])
def test_each_line_of_a_command_is_confirmed_and_a_stopped_sample_is_purged(
    tmp_path, wait_until, closes
):
    commands = Commands(
        baseline=r"BASELINE\n", sample=r"PUMP ON\r\nSAMPLE\r\n", purge=r"AIR\n", idle=r"STOP\n",
        confirmed=True,
    )  # fmt: skip
    board = Firmware(tmp_path / "journal", replace(SMALL, commands=commands))
    with closing(board.end), closing(board.link) as link:
        test = board.up_to_the_sample()
        board.frames(3)
        wait_until(lambda: len(test.frames) == 3)
        assert test.phase is Phase.BASELINE
        board.end.send(b"OK PUMP ON\r\n")
        wait_until(lambda: test.phase is Phase.SAMPLE)
        link.close() if closes else link.end_test("Stopped.")
        assert board.end.receive(10)[:4] == b"AIR\n"
