"""One open port: commands, polls and keep-alives out, bytes in. One thread uses it."""

import time
from collections import deque
from contextlib import suppress

import serial

from device.errors import UserError
from device.formats import codec_for
from device.formats.protocol import Decoded
from device.link.ports import drain
from device.messages import Message
from device.wire import Commands, Kind, Wire

_TURN_SECONDS = 0.015
_MOST_BYTES = 65536
_RESTART_SECONDS = 1.5
_MODBUS_TURN_SECONDS = 0.05
_MODBUS_PATIENCE_SECONDS = 0.5
_MODBUS_TRIES = 3


def modbus_gap(baud: int) -> float:
    """The silence between frames: 3.5 characters of 11 bits, but 1.75 ms above 19200 baud."""
    return 3.5 * 11 / baud if baud <= 19200 else 0.00175


class Exchange:
    def __init__(
        self, port: serial.Serial, wire: Wire | None, commands: Commands, rate_hz: float
    ) -> None:
        """Without a wire it only sends and receives."""
        self._port, self._commands, self._period = port, commands, 1 / rate_hz
        self.codec = codec_for(wire or Wire(fields=("1",)))
        self._modbus = self.codec.wire.kind is Kind.MODBUS
        self._polled = self._modbus or bool(commands.poll)
        self._outgoing: deque[bytes] = deque()
        self._due = dict.fromkeys(("start", "poll", "keep_alive"), 0.0)
        self._gap = modbus_gap(port.baudrate) * self._modbus
        self._reply_due = self._heard_at = 0.0
        self._unanswered: list[bytes] = []
        """A Modbus write, once for each further try."""

    def send(self, command: str) -> None:
        """Any thread may queue one."""
        if command:
            self._outgoing.extend(self.codec.command(command))

    @property
    def _line_free_at(self) -> float:
        """On Modbus's shared line, nobody speaks while an answer may be on its way."""
        return max(self._reply_due, self._heard_at + self._gap)

    def _is_due(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if due := now >= self._due[name]:
            # Steady, however late each turn is; but missed turns are not made up for.
            self._due[name] = max(self._due[name] + every, now + every / 2)
        return due

    def _write(self, data: bytes, reply_seconds: float) -> None:
        self._port.write(data)
        self._reply_due = time.monotonic() + reply_seconds * self._modbus

    def _write_commands(self) -> None:
        while (self._unanswered or self._outgoing) and time.monotonic() >= self._line_free_at:
            is_new = not self._unanswered
            data = self._outgoing.popleft() if is_new else self._unanswered.pop()
            is_answered = self.codec.expect(data)
            if is_answered and is_new:
                self._unanswered = [data] * (_MODBUS_TRIES - 1)
            self._write(data, _MODBUS_PATIENCE_SECONDS if is_answered else _MODBUS_TURN_SECONDS)

    def _speak(self) -> None:
        commands = self._commands
        if time.monotonic() < self._heard_at + self._gap:
            return
        if more := self.codec.request(new_frame=False):
            self._write(more, _MODBUS_PATIENCE_SECONDS)
        # Opening a port resets many boards, which then miss the first start.
        if commands.start and not self._outgoing and self._is_due("start", _RESTART_SECONDS):
            self.send(commands.start)
        if commands.keep_alive and self._is_due("keep_alive", commands.keep_alive_seconds):
            self.send(commands.keep_alive)
        self._write_commands()
        free = time.monotonic() >= self._line_free_at
        if self._polled and free and self._is_due("poll", self._period):
            poll = self.codec.request(new_frame=True) or b"".join(self.codec.command(commands.poll))
            self._write(poll, _MODBUS_PATIENCE_SECONDS)

    def turn(self) -> bytes:
        """Send what is due, and return what arrives within a moment."""
        try:
            self._speak()
            deadline = time.monotonic() + _TURN_SECONDS
            if self._polled:
                next_word = 0 if self._outgoing else self._due["poll"]
                deadline = min(max(next_word, self._line_free_at), deadline)
            if (quiet_at := self._heard_at + self._gap) > time.monotonic():
                deadline = min(quiet_at, deadline)
            return self._read_until(deadline)
        except OSError as error:
            raise UserError(Message("link.lost", port=self._port.name)) from error

    def _read_until(self, deadline: float) -> bytes:
        """The port's own timeout would hold a poll up, and under Wine it counts as a fault."""
        chunk = b""
        while len(chunk) < _MOST_BYTES:
            chunk += (more := self._port.read(_MOST_BYTES))
            now = time.monotonic()
            self._heard_at = now if more else self._heard_at
            if now >= deadline or (self._polled and chunk and not more):
                break
            if not more:
                time.sleep(min(0.0005 if self._polled else 0.002, deadline - now))
        return chunk

    def decode(self, chunk: bytes) -> list[Decoded]:
        if messages := self.codec.feed(chunk):
            self._reply_due, self._unanswered = 0.0, []
        return messages

    def hold_start(self) -> None:
        """Frames are coming. If they stop, `start` is sent again."""
        self._due["start"] = time.monotonic() + _RESTART_SECONDS + 2 * self._period

    def finish(self) -> None:
        """Leave the instrument idle and stopped, as far as it can still be reached."""
        for command in dict.fromkeys([self._commands.idle, self._commands.stop]):
            self.send(command)
        give_up_at = time.monotonic() + _MODBUS_TRIES * _MODBUS_PATIENCE_SECONDS
        with suppress(OSError):
            while (self._outgoing or self._unanswered) and time.monotonic() < give_up_at:
                self._write_commands()
                self.decode(self._read_until(min(self._line_free_at, give_up_at)))
            drain(self._port)
