"""Firmware for a source: it speaks the wire protocol from the far end of a real port."""

import threading
import time
from typing import Self

from device.far_end import FarEnd, NativeEnd
from device.profile import Phase
from device.protocol import STOP, Announcement, Confirmation, Frame, LineSplitter
from device.sources import Source

_TICK_SECONDS = 0.004
_ANNOUNCE_SECONDS = 2.0
_BACKLOG_BYTES = 16384


class Simulator:
    """Serves from its own thread until closed. `speed` hurries tests, not the time between."""

    def __init__(self, source: Source, speed: float = 1.0, end: FarEnd | None = None) -> None:
        self.speed = speed
        self._source = source
        self._end = end or NativeEnd()
        self.port = self._end.port
        self._announcement = Announcement(source.origin, source.profile).encode()
        self._unsent = bytearray()
        self._ticks = 0
        self._enter(None)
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

    def _enter(self, phase: Phase | None) -> None:
        self._phase = phase
        self._readings = self._source.readings(phase)
        self._next = next(self._readings, None)
        self._last_frame_at = time.monotonic()

    def _serve(self) -> None:
        splitter, announced = LineSplitter(), -_ANNOUNCE_SECONDS
        try:
            while not self._closing.is_set():
                if not self._unsent and time.monotonic() - announced > _ANNOUNCE_SECONDS:
                    announced = time.monotonic()
                    self._unsent += self._announcement
                self._queue_due_frames()
                if self._unsent:
                    del self._unsent[: self._end.send(bytes(self._unsent))]
                for line in splitter.feed(self._end.receive(_TICK_SECONDS)):
                    self._obey(line.decode(errors="replace"))
        finally:
            self._end.close()

    def _obey(self, command: str) -> None:
        if command == STOP or command in Phase.__members__:
            self._enter(Phase.__members__.get(command))
            self._unsent += b"\n" + self._announcement + Confirmation(command).encode()

    def _queue_due_frames(self) -> None:
        profile, now = self._source.profile, time.monotonic()
        ticks_per_second = profile.clock_hz * (1 if self._phase is None else self.speed)
        while self._next:
            advance, values = self._next
            due = self._last_frame_at + advance / ticks_per_second
            if due > now:
                return
            if len(self._unsent) > _BACKLOG_BYTES:
                # Nobody is reading, or not this fast: the simulated clock waits for them.
                self._last_frame_at = now
                return
            self._last_frame_at = due
            self._ticks = (self._ticks + advance) % profile.clock_modulus
            self._unsent += Frame(self._ticks, values).encode()
            self._next = next(self._readings, None)
