"""Listening to an instrument that is being set up: its bytes, and what they seem to be."""

import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import serial

from device.binary_detection import is_proven
from device.detection import is_text, propose, propose_clock, without_announcements
from device.errors import UserError
from device.exchange import Exchange
from device.ports import open_port
from device.protocol import Frame
from device.wire import Commands, Kind, Wire

BAUD_RATES = (115200, 9600, 57600, 38400, 19200, 230400, 460800, 921600, 4800, 250000, 500000)
_MOST_BYTES = 1 << 16
_BYTES_TO_JUDGE = 6000
_SECONDS_TO_JUDGE = 1.6
_SECONDS_PER_SILENT_BAUD = 3.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    """What the user has said so far. The probe finds what is None."""

    baud: int | None = None
    parity: str = "none"
    wire: Wire | None = None
    commands: Commands = Commands()  # noqa: RUF009 - it is frozen
    poll_hz: float = 2.0


@dataclass(frozen=True)
class Heard:
    baud: int
    data: bytes = b""
    wire: Wire | None = None
    values: tuple[float, ...] = ()
    rate_hz: float | None = None
    clock: tuple[int, float | None] | None = None
    """As `propose_clock` gives it."""
    misfit: str = ""
    attempt: Attempt | None = None
    """Under which the frames were read."""


class Probe:
    """It writes nothing but the user's own commands. `heard` is its latest word."""

    def __init__(self, port: str, attempt: Attempt) -> None:
        self.attempt = attempt
        self.heard = Heard(attempt.baud or BAUD_RATES[0])
        self.problem: str | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[port], name="probe", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def close(self, wait: bool = True) -> None:
        self._closing.set()
        if wait:
            self._thread.join()

    def _run(self, name: str) -> None:
        try:
            # The port stays open throughout, as each opening would reset the board.
            with open_port(name, self.heard.baud, self.attempt.parity) as port:
                while not self._closing.is_set():
                    self._follow(port, self.attempt)
        except UserError as error:
            self.problem = str(error)
        except Exception:
            log.exception("the probe failed")
            self.problem = f"{name} does not take these settings; the log has the details."

    def _goes_on(self, attempt: Attempt) -> bool:
        return self.attempt is attempt and not self._closing.is_set()

    def _tune(self, port: serial.Serial, attempt: Attempt, baud: int) -> Exchange:
        if (port.baudrate, port.parity) != (baud, parity := attempt.parity[0].upper()):
            port.apply_settings({"baudrate": baud, "parity": parity})
            port.reset_input_buffer()
        self.heard = Heard(baud)
        return Exchange(port, attempt.wire, attempt.commands, attempt.poll_hz)

    def _follow(self, port: serial.Serial, attempt: Attempt) -> None:
        baud, wire = attempt.baud, attempt.wire
        self._patience = 1
        while self._goes_on(attempt) and not (baud and wire):
            baud, wire = self._search(port, attempt)
            self._patience *= 8  # for a slow instrument
        if baud and wire:
            self._read_frames(self._tune(port, replace(attempt, wire=wire), baud), attempt)

    def _search(self, port: serial.Serial, attempt: Attempt) -> tuple[int | None, Wire | None]:
        """Noise at a wrong rate can repeat like binary frames, so those must prove themselves."""
        doubtful: list[tuple[int, Wire]] = []
        for baud in [attempt.baud] if attempt.baud else BAUD_RATES:
            if wire := self._listen(self._tune(port, attempt, baud), attempt):
                if attempt.wire or wire.kind is not Kind.BINARY or is_proven(wire):
                    return baud, wire
                doubtful.append((baud, wire))
        return doubtful[0] if doubtful else (None, None)

    def _listen(self, exchange: Exchange, attempt: Attempt) -> Wire | None:
        """Silence says nothing about the rate, unless the instrument was asked to speak."""
        commands = attempt.commands
        asked = bool(commands.start or commands.poll or commands.keep_alive or attempt.wire)
        data, began, first_byte_at, judged = b"", time.monotonic(), None, 0.0
        known = 0
        while self._goes_on(attempt):
            chunk, now = exchange.turn(), time.monotonic()
            if attempt.wire and any(isinstance(m, Frame) for m in exchange.decode(chunk)):
                return attempt.wire
            data = (data + chunk)[-_MOST_BYTES:]
            if now - judged < 0.2:
                continue
            judged, own = now, without_announcements(data)
            self.heard = Heard(
                self.heard.baud, own, misfit=exchange.codec.misfit * bool(attempt.wire)
            )
            if not own:
                if (
                    asked
                    and not attempt.baud
                    and now - began > _SECONDS_PER_SILENT_BAUD * self._patience
                ):
                    return None
                continue
            if len(own) != known:  # boot text alone must not keep `start` from being sent again
                known = len(own)
                exchange.hold_start()
            first_byte_at = first_byte_at or now
            if not attempt.wire and (wire := propose(own)):
                return wire
            enough = len(own) > _BYTES_TO_JUDGE or (
                now - first_byte_at > _SECONDS_TO_JUDGE * self._patience and len(own) > 16
            )
            if enough and not attempt.baud and not is_text(own):
                return None
        return None

    def _read_frames(self, exchange: Exchange, attempt: Attempt) -> None:
        frames: deque[list[float]] = deque(maxlen=50)
        data, count, first, told, rate = b"", 0, None, 0.0, None
        try:
            while self._goes_on(attempt):
                chunk, now = exchange.turn(), time.monotonic()
                data = (data + chunk)[-_BYTES_TO_JUDGE * 3 :]
                if new := [m.values for m in exchange.decode(chunk) if isinstance(m, Frame)]:
                    exchange.hold_start()
                    frames.extend(new)
                    count += len(new)
                    first = first or (now, count)
                    if now - first[0] > 1:
                        rate = (count - first[1]) / (now - first[0])
                if now - told > 0.1:
                    told = now
                    self.heard = Heard(
                        self.heard.baud,
                        without_announcements(data),
                        exchange.codec.wire,
                        tuple(frames[-1]) if frames else (),
                        rate,
                        propose_clock(np.array(frames), rate) if rate else None,
                        exchange.codec.misfit,
                        attempt,
                    )
        finally:
            if self._closing.is_set():
                exchange.finish()
