"""The serial link: one thread that reads the port and runs tests, for every kind of source."""

import errno
import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

import serial

from device.errors import UserError
from device.journal import Journal, Ticket
from device.profile import Phase, Profile
from device.protocol import STOP, Announcement, Confirmation, Frame, LineSplitter, decode
from device.recording import FrameBuffer, Origin, Recording
from device.sequence import BreathTest

PATIENCE_SECONDS = 6.0
"""Opening a port resets an Arduino for up to 3 s."""
MONITOR_SECONDS = 30
_POLL_SECONDS = 0.015
_RECEIVE_BUFFER_BYTES = 1 << 20

log = logging.getLogger(__name__)


class State(Enum):
    CONNECTING = auto()
    READY = auto()
    TESTING = auto()
    CLOSED = auto()


def available_ports() -> list[tuple[str, str]]:
    """(name, description) of each serial port. None is opened."""
    try:
        from serial.tools.list_ports import comports
    except (ImportError, AttributeError):  # Wine lacks a call that it binds on import
        return []
    return [(port.device, port.description) for port in sorted(comports())]


class Link:
    """Opens the port in its own thread. `state` tells how that went, and `problem` why not."""

    def __init__(self, port: str, profile: Profile) -> None:
        self.port = port
        self.profile = profile
        self.origin = Origin.MEASURED
        self.state = State.CONNECTING
        self.problem: str | None = None
        self.settled = threading.Event()
        """Set once connecting has succeeded or failed."""
        self._monitor = FrameBuffer(profile, self.origin)
        self.test: BreathTest | None = None
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._outgoing: list[str] = []
        self._unconfirmed: dict[str, float] = {}
        self.frames_received = 0
        self._ticks: int | None = None
        self._total_ticks = 0
        self._last_frame_at = time.monotonic()
        self._misfit = "Nothing arrives. Check the cable, the power and the port."
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._thread.start()

    def recent(self) -> Recording:
        """The latest readings between tests, with the newest at time 0."""
        recording = self._monitor.recording()
        assert recording.time is not None
        ago = recording.time - recording.time[-1:]
        shown = ago >= -MONITOR_SECONDS
        return replace(recording, values=recording.values[shown], time=ago[shown], phase=None)

    def start_test(self, journal_path: Path, ticket: Ticket) -> BreathTest:
        with self._lock:
            if self.state is not State.READY:
                raise UserError(self.problem or "The instrument is not ready for a test.")
            journal = Journal(journal_path, ticket, self.profile, self.origin)
            self.test = BreathTest(self.profile, self.origin, journal, self._outgoing.append)
            self.test.request_next_phase()
            self.state = State.TESTING
            return self.test

    def end_test(self, interruption: str | None) -> None:
        with self._lock:
            test, self.test = self.test, None
            if test:
                self._outgoing.append(STOP)
                self._monitor = FrameBuffer(self.profile, self.origin)
                self.state = State.READY
                test.end(interruption)

    def close(self, wait: bool = True) -> None:
        self._closing.set()
        if wait:
            self._thread.join()

    def _run(self) -> None:
        try:
            with self._open() as port:
                try:
                    self._listen(port)
                finally:
                    with suppress(OSError):
                        port.write(STOP.encode() + b"\n")
        except UserError as error:
            self.problem = str(error)
        except Exception:
            log.exception("the link failed")
            self.problem = "The connection failed unexpectedly; the log has the details."
        finally:
            with self._lock:
                self.end_test(self.problem or "The instrument was disconnected.")
                self.state = State.CLOSED
            self.settled.set()

    def _open(self) -> serial.SerialBase:
        try:
            port = serial.serial_for_url(
                self.port, self.profile.baud, timeout=_POLL_SECONDS, write_timeout=2, exclusive=True
            )
        except (OSError, ValueError) as error:
            busy = getattr(error, "errno", None) in (errno.EBUSY, errno.EAGAIN)
            if busy or "PermissionError" in str(error):  # Windows' word for a port in use
                raise UserError(f"{self.port} is in use. Close the program that has it.") from error
            cause = getattr(error.__context__, "strerror", None) or error
            raise UserError(f"Cannot open {self.port}: {cause}. Check cable and name.") from error
        if hasattr(port, "set_buffer_size"):  # Windows' own 4 kB overrun at high rates
            port.set_buffer_size(rx_size=_RECEIVE_BUFFER_BYTES)
        return port

    def _listen(self, port: serial.SerialBase) -> None:
        splitter = LineSplitter()
        greeted = 0.0
        self._last_frame_at = time.monotonic()
        while not self._closing.is_set():
            if self.state is State.CONNECTING and time.monotonic() - greeted > 0.5:
                greeted = time.monotonic()
                self._outgoing.append(STOP)
            try:
                while self._outgoing:
                    command = self._outgoing.pop(0)
                    self._unconfirmed.setdefault(command, time.monotonic())
                    port.write(command.encode() + b"\n")
                chunk = port.read(65536)
            except OSError as error:
                raise UserError(f"The connection on {self.port} was lost.") from error
            with self._lock:
                try:
                    for line in splitter.feed(chunk):
                        self._receive(line)
                    if self.test:
                        self.test.journal.flush()
                except OSError as error:
                    self.end_test(f"The readings could not be written to disk: {error.strerror}.")
            self._check_patience()

    def _check_patience(self) -> None:
        now, patience = time.monotonic(), PATIENCE_SECONDS + 2 / self.profile.rate_hz
        if now - self._last_frame_at > patience:
            raise UserError(f"No readings from {self.port}. {self._misfit}")
        for command, sent in self._unconfirmed.items():
            if now - sent > patience + 1:
                raise UserError(f"The instrument sends readings but did not confirm {command}.")

    def _receive(self, line: bytes) -> None:
        match decode(line):
            case Frame(ticks, values) if len(values) == len(self.profile.sensors):
                self._take_frame(ticks, values)
            case Frame(_, values):
                self._misfit = (
                    f"Its lines have {len(values)} readings, but the profile "
                    f"'{self.profile.name}' has {len(self.profile.sensors)} sensors."
                )
            case Confirmation(command):
                self._unconfirmed.pop(command, None)
                if self.test:
                    self.test.confirm(command)
            case Announcement(origin, profile) if (origin, profile) != (self.origin, self.profile):
                self.end_test("Another source took over the port.")
                self.origin, self.profile = origin, profile
                self._monitor = FrameBuffer(profile, origin)
            case None:
                self._misfit = f"What arrives is not frames. Is it set to {self.profile.baud} baud?"

    def _take_frame(self, ticks: int, values: list[float]) -> None:
        self._last_frame_at = time.monotonic()
        self._misfit = "It has gone silent. Check the cable and the power."
        modulus = self.profile.clock_modulus
        advance = 1 if self._ticks is None else (ticks - self._ticks) % modulus
        self._ticks = ticks
        if advance == 0:
            return
        if advance > modulus // 2:
            self.end_test("The instrument restarted.")
            advance = 1
        self._total_ticks += advance
        self.frames_received += 1
        clock = self._total_ticks / self.profile.clock_hz
        if self.test:
            if self.test.add(clock, values):
                self.end_test(None)
            return
        self._monitor.append(clock, Phase.BASELINE, values)
        shown = max(int(MONITOR_SECONDS * self.profile.rate_hz), 2)
        if len(self._monitor) > 2 * shown:
            self._monitor.keep_last(shown)
        # The simulator announces itself before each confirmation, so the origin is known by now.
        if self.state is State.CONNECTING and not self._unconfirmed and not self._outgoing:
            self.state = State.READY
            self.settled.set()
