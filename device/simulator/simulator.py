"""Firmware for a source: it speaks its profile's format from the far end of a real port."""

import math
import threading
import time
from typing import Self

from device.formats import codec_for
from device.formats.protocol import Announcement, Confirmation
from device.profile import Phase
from device.simulator.sources import Source
from device.simulator.virtual_port import FarEnd, NativeEnd
from device.wire import Kind

_TICK_SECONDS = 0.004
_ANNOUNCE_SECONDS = 0.3
_FIFO_BYTES = 16384
_HEARD_BYTES = 4096
_KEEP_ALIVE_PATIENCE = 3


class Simulator:
    """Serves from its own thread until closed. `speed` hurries tests, not the time between.

    At real speed it drops the frames that are not read in time, as hardware does.
    """

    def __init__(self, source: Source, speed: float = 1.0, end: FarEnd | None = None) -> None:
        self.speed = speed
        self.dropped = 0
        self._source, self._profile = source, source.profile
        self._end = end or NativeEnd()
        self.port = self._end.port
        self._codec, self._commands = codec_for(self._profile.full_wire), self._profile.commands
        self._polled = bool(self._commands.poll) or self._profile.wire.kind is Kind.MODBUS
        self._announcement = Announcement(source.origin, self._profile, source.binding).encode()
        self._unsent, self._heard = bytearray(), b""
        self._ticks, self._streaming = 0.0, not self._commands.start
        self._kept_alive_at = -math.inf
        self._fields: list[float] | None = None
        self._lock = threading.Lock()
        self.enter(None)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="simulator", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def enter(self, phase: Phase | None) -> None:
        """As a command does; or by hand, for an instrument without valves."""
        with self._lock:
            self.phase = phase
            self._readings = self._source.readings(phase)
            self._next = next(self._readings, None)
            self._last_frame_at = time.monotonic()

    def _serve(self) -> None:
        announced = -math.inf
        try:
            while not self._closing.is_set():
                if not self._unsent and time.monotonic() - announced > _ANNOUNCE_SECONDS:
                    announced = time.monotonic()
                    self._unsent += self._announcement * (self.phase is None)
                with self._lock:
                    self._measure()
                if self._unsent:
                    del self._unsent[: self._end.send(bytes(self._unsent))]
                if heard := self._end.receive(_TICK_SECONDS):
                    self._hear(heard)
        finally:
            self._end.close()

    def _hear(self, chunk: bytes) -> None:
        answers = self._codec.replies(self._fields) if self._fields else {}
        texts = filter(None, self._commands.texts.values())
        known = {b"".join(self._codec.command(text)): text for text in texts}
        heard = self._heard + chunk
        while found := [(at, word) for word in (*known, *answers) if (at := heard.find(word)) >= 0]:
            at, word = min(found)
            heard = heard[at + len(word) :]
            self._unsent += answers[word] if word in answers else self._obey(known[word], word)
        self._heard = heard[-_HEARD_BYTES:]

    def _obey(self, text: str, word: bytes) -> bytes:
        """Returns the answer."""
        commands = self._commands
        if text == commands.keep_alive:
            self._kept_alive_at = time.monotonic()
        elif text == commands.poll:
            return self._codec.encode(self._fields) if self._fields else b""
        elif text == commands.start:
            self._streaming = True
        else:
            self._streaming &= not (text == commands.stop and commands.start)
            self.enter(next((p for p in Phase if text == self._profile.command_for(p)), None))
            if commands.confirmed:
                lines = self._codec.confirmations(text, replies_ok=True)
                return self._announcement + b"".join(Confirmation(n).encode() for n in lines)
        return word if self._profile.wire.kind is Kind.MODBUS else b""

    def _is_sending(self, now: float) -> bool:
        commands = self._commands
        starved = now - self._kept_alive_at > _KEEP_ALIVE_PATIENCE * commands.keep_alive_seconds
        return self._streaming and not self._polled and not (commands.keep_alive and starved)

    def _measure(self) -> None:
        profile, now = self._profile, time.monotonic()
        speed = 1 if self.phase is None else self.speed
        while self._next:
            seconds, values = self._next
            if (due := self._last_frame_at + seconds / speed) > now:
                return
            if (full := len(self._unsent) > _FIFO_BYTES) and speed > 1:
                self._last_frame_at = now  # no hardware is this fast, so its clock waits
                return
            self._last_frame_at = due
            self._ticks += seconds * (profile.clock_hz or profile.rate_hz)
            self._fields = self._as_fields(values)
            if self._is_sending(now):
                self.dropped += full
                self._unsent += b"" if full else self._codec.encode(self._fields)
            self._next = next(self._readings, None)

    def _as_fields(self, values: list[float]) -> list[float]:
        profile = self._profile
        raw = {
            sensor.field or sensor.name: (value - sensor.offset) / sensor.scale
            for sensor, value in zip(profile.sensors, values, strict=True)
        }
        raw[profile.wire.clock] = round(self._ticks) % (profile.clock_modulus or 2**32)
        return [raw.get(name, 0.0) for name in profile.full_wire.fields]
