"""The base class of the wire formats."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from device.formats.protocol import Decoded
from device.wire import Wire, command_bytes


class Codec(ABC):
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.misfit = ""
        """What was last wrong with the bytes, where the format can tell."""

    @abstractmethod
    def feed(self, chunk: bytes) -> list[Decoded]:
        """Any chunking of a stream gives the same messages, and garbage takes bounded memory."""

    @abstractmethod
    def encode(self, values: Sequence[float]) -> bytes: ...

    def replies(self, values: Sequence[float]) -> dict[bytes, bytes]:
        """The instrument's side of `request`: each one for this frame, and its answer."""
        return {}

    def command(self, text: str) -> list[bytes]:
        """What to send for a command, one transmission after another."""
        return [command_bytes(text)]

    def confirmations(self, text: str, replies_ok: bool) -> list[bytes]:
        """Those that the instrument owes for this command."""
        lines = command_bytes(text).upper().splitlines() if replies_ok else []
        return [line.strip() for line in lines if line.strip()]

    def expect(self, sent: bytes) -> bool:
        """This part of a command has just gone. Says whether the format itself answers it."""
        return False

    def request(self, new_frame: bool) -> bytes:
        """What the format itself must send to get a frame, or the next part of one."""
        return b""
