"""One open port: commands, polls and keep-alives out, bytes in. One thread uses it."""

import time
from collections import deque
from contextlib import suppress

import serial

from device.errors import UserError
from device.formats import codec_for
from device.protocol import Message
from device.wire import Commands, Kind, Wire

_POLL_SECONDS = 0.015
_MOST_BYTES = 65536
_RESTART_SECONDS = 1.5
_MODBUS_TURN_SECONDS = 0.05
_MODBUS_PATIENCE_SECONDS = 0.5


class Exchange:
    def __init__(
        self, port: serial.Serial, wire: Wire | None, commands: Commands, rate_hz: float
    ) -> None:
        """Without a wire it only sends and receives."""
        self._port, self._commands, self._period = port, commands, 1 / rate_hz
        self.codec = codec_for(wire or Wire())
        self._modbus = self.codec.wire.kind is Kind.MODBUS
        self._polled = self._modbus or bool(commands.poll)
        self._outgoing: deque[str] = deque()
        self._due = dict.fromkeys(("start", "poll", "keep_alive"), 0.0)
        self._line_free_at = 0.0

    def send(self, command: str) -> None:
        """Any thread may queue one."""
        if command:
            self._outgoing.append(command)

    def _is_due(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if due := now >= self._due[name]:
            # Steady, however late each turn is; but missed turns are not made up for.
            self._due[name] = max(self._due[name] + every, now + every / 2)
        return due

    def _write(self, data: bytes, reply_seconds: float) -> None:
        self._port.write(data)
        if self._modbus:  # on its shared line, nobody speaks while an answer may be on its way
            self._line_free_at = time.monotonic() + reply_seconds

    def _speak(self) -> None:
        commands = self._commands
        if more := self.codec.request(new_frame=False):
            self._write(more, _MODBUS_PATIENCE_SECONDS)
        # Opening a port resets many boards, which then miss the first start.
        if commands.start and self._is_due("start", _RESTART_SECONDS):
            self._outgoing.appendleft(commands.start)
        if commands.keep_alive and self._is_due("keep_alive", commands.keep_alive_seconds):
            self.send(commands.keep_alive)
        while self._outgoing and time.monotonic() >= self._line_free_at:
            self._write(self.codec.command(self._outgoing.popleft()), _MODBUS_TURN_SECONDS)
        free = time.monotonic() >= self._line_free_at
        if self._polled and free and self._is_due("poll", self._period):
            poll = self.codec.request(new_frame=True) or self.codec.command(commands.poll)
            self._write(poll, _MODBUS_PATIENCE_SECONDS)

    def turn(self) -> bytes:
        """Send what is due, and return what arrives within a moment."""
        try:
            self._speak()
            deadline = time.monotonic() + _POLL_SECONDS
            if self._polled:
                deadline = min(max(self._due["poll"], self._line_free_at), deadline)
            return self._read_until(deadline)
        except OSError as error:
            raise UserError(f"The connection on {self._port.name} was lost.") from error

    def _read_until(self, deadline: float) -> bytes:
        """The port's own timeout would hold a poll up, and under Wine it counts as a fault."""
        chunk = b""
        while len(chunk) < _MOST_BYTES:
            chunk += (more := self._port.read(_MOST_BYTES))
            if time.monotonic() >= deadline or (self._polled and chunk and not more):
                break
            if not more:
                time.sleep(0.0005 if self._polled else 0.002)
        return chunk

    def decode(self, chunk: bytes) -> list[Message]:
        if messages := self.codec.feed(chunk):
            self._line_free_at = 0.0
        return messages

    def hold_start(self) -> None:
        """Frames are coming. If they stop, `start` is sent again."""
        self._due["start"] = time.monotonic() + _RESTART_SECONDS + 2 * self._period

    def finish(self) -> None:
        """Leave the instrument idle and stopped, as far as it can still be reached."""
        with suppress(OSError):
            for command in dict.fromkeys(
                [*self._outgoing, self._commands.idle, self._commands.stop]
            ):
                time.sleep(max(self._line_free_at - time.monotonic(), 0))
                self._write(self.codec.command(command), _MODBUS_TURN_SECONDS)
