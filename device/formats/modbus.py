"""Modbus RTU: a frame is a run of registers, asked for in as many requests as it takes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pymodbus.exceptions import ModbusException
from pymodbus.framer import FramerRTU
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.pdu.data_message import (
    PDUreadHoldingRegisters,
    PDUreadInputRegisters,
    PDUwriteMultipleCoils,
    PDUwriteMultipleRegisters,
    PDUwriteSingleCoil,
    PDUwriteSingleRegister,
)

from device.formats.binary import Values
from device.formats.codec import Codec
from device.formats.protocol import Confirmation, Decoded, Frame, Refusal
from device.messages import Message
from device.wire import Wire, command_bytes, modbus_write

_MOST_REGISTERS = 124  # the protocol allows 125, which could part a 32-bit value
_LONGEST_REPLY = 256
_EXCEPTION_BYTES = 5
_ECHOED_BYTES = 6
"""The reply to a write repeats this much of it: device, function, address, and value or count."""
_WRITES = {
    5: PDUwriteSingleCoil,
    6: PDUwriteSingleRegister,
    15: PDUwriteMultipleCoils,
    16: PDUwriteMultipleRegisters,
}


class Modbus(Codec):
    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._values = Values(wire.value_types, wire.big_endian)
        self._order = self._values.order
        self._count = self._values.size // 2
        self._read = {3: PDUreadHoldingRegisters, 4: PDUreadInputRegisters}[wire.function]
        self._replies, self._requests = FramerRTU(False, None), FramerRTU(True, None)
        self._buffer = b""
        self._registers: list[int] = []
        self._may_go_on = False
        self._echo = b""

    @property
    def _wanted(self) -> int:
        return min(self._count - len(self._registers), _MOST_REGISTERS)

    def _write_request(self, text: str) -> bytes | None:
        if not (write := modbus_write(text)):
            return None
        values: dict[str, Any] = {"address": write.address, "count": len(write.values)}
        values["bits" if write.function in (5, 15) else "registers"] = write.values
        pdu = _WRITES[write.function](True, self.wire.device, **values)
        return self._requests.buildFrame(pdu)

    def command(self, text: str) -> list[bytes]:
        parts = filter(None, map(str.strip, text.split(";")))
        return [self._write_request(part) or command_bytes(part) for part in parts]

    def confirmations(self, text: str, replies_ok: bool) -> list[bytes]:
        requests = map(self._write_request, text.split(";"))
        return [request[:_ECHOED_BYTES] for request in requests if request]

    def expect(self, sent: bytes) -> bool:
        is_write = sent[:1] == bytes([self.wire.device]) and sent[1:2] and sent[1] in _WRITES
        self._buffer, self._echo = b"", sent[:_ECHOED_BYTES] if is_write else b""
        return bool(is_write)

    def request(self, new_frame: bool) -> bytes:
        if new_frame:
            self._registers = []
        elif not self._may_go_on:
            return b""
        self._buffer, self._may_go_on, self._echo = b"", False, b""
        address = self.wire.register + len(self._registers)
        pdu = self._read(True, self.wire.device, address=address, count=self._wanted)
        return self._requests.buildFrame(pdu)

    def _find(self, start: bytes, size: int) -> ModbusPdu | None:
        """The library judges each candidate, but would wait for ever on one false start."""
        at = -1
        while 0 <= (at := self._buffer.find(start, at + 1)) <= len(self._buffer) - size:
            candidate = self._buffer[at : at + size]
            if FramerRTU.check_CRC(candidate[:-2], int.from_bytes(candidate[-2:], "big")):
                self._buffer = self._buffer[at + size :]
                with suppress(ModbusException):
                    return self._replies.handleFrame(candidate, self.wire.device, 0)[1]
                at = -1
        return None

    def _is_refused(self, function: int) -> bool:
        start = bytes([self.wire.device, function | 0x80])
        return self._buffer.startswith(start) and isinstance(
            self._find(start, _EXCEPTION_BYTES), PDUexception
        )

    def feed(self, chunk: bytes) -> list[Decoded]:
        self._buffer += chunk
        device, function = self.wire.device, self.wire.function
        messages: list[Decoded] = []
        while reply := self._find(
            bytes([device, function, 2 * self._wanted]), 5 + 2 * self._wanted
        ):
            self._registers += reply.registers
            self._may_go_on = self._wanted > 0
            if not self._may_go_on:
                data = b"".join(r.to_bytes(2, self._order) for r in self._registers)
                messages.append(Frame(self._values.unpack(data)))
                self._registers = []
        if self._echo and self._find(self._echo, _ECHOED_BYTES + 2):
            messages.append(Confirmation(self._echo))
        elif self._echo and self._is_refused(self._echo[1]):
            messages.append(Refusal(self._echo))
        elif self._is_refused(function):
            self.misfit = Message("link.registers_refused")
        self._buffer = self._buffer[-_LONGEST_REPLY:]
        return messages

    def encode(self, values: Sequence[float]) -> bytes:
        return b"".join(self.replies(values).values())

    def replies(self, values: Sequence[float]) -> dict[bytes, bytes]:
        data, answers = self._values.pack(values), {}
        registers = [int.from_bytes(data[n : n + 2], self._order) for n in range(0, len(data), 2)]
        for start in range(0, len(registers), _MOST_REGISTERS):
            part, device = registers[start : start + _MOST_REGISTERS], self.wire.device
            asked = self._read(True, device, address=self.wire.register + start, count=len(part))
            answer = self._replies.buildFrame(self._read(False, device, registers=part))
            answers[self._requests.buildFrame(asked)] = answer
        return answers
