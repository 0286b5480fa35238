"""What every format can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from device.protocol import Message
from device.wire import Wire, command_bytes


class Codec(ABC):
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.misfit = ""
        """What was last wrong with the bytes, where the format can tell."""

    @abstractmethod
    def feed(self, chunk: bytes) -> list[Message]:
        """Any chunking of a stream gives the same messages, and garbage takes bounded memory."""

    @abstractmethod
    def encode(self, values: Sequence[float]) -> bytes: ...

    def replies(self, values: Sequence[float]) -> dict[bytes, bytes]:
        """The instrument's side of `request`: each one for this frame, and its answer."""
        return {}

    def command(self, text: str) -> bytes:
        return command_bytes(text)

    def request(self, new_frame: bool) -> bytes:
        """What the format itself must send to get a frame, or the next part of one."""
        return b""
