"""The confirmations that an instrument still owes for the commands that it was sent."""

from device.errors import UserError
from device.formats.codec import Codec
from device.formats.protocol import Confirmation, Decoded, Refusal
from device.messages import Message


class Confirmations:
    def __init__(self, codec: Codec, replies_ok: bool) -> None:
        self._codec, self._replies_ok = codec, replies_ok
        self._owed: dict[bytes, tuple[str, float]] = {}
        """For each, the command that it belongs to and when that was sent."""

    def __bool__(self) -> bool:
        return bool(self._owed)

    def expect(self, command: str, now: float) -> bool:
        """Says whether any will come for it."""
        replies = self._codec.confirmations(command, self._replies_ok)
        for reply in replies:
            self._owed.setdefault(reply, (command, now))
        return bool(replies)

    def date_from(self, now: float) -> None:
        self._owed = {reply: (command, now) for reply, (command, _) in self._owed.items()}

    def are_owed_for(self, command: str) -> bool:
        return any(
            map(self._owed.__contains__, self._codec.confirmations(command, self._replies_ok))
        )

    def take(self, message: Decoded) -> None:
        if isinstance(message, Confirmation):
            self._owed.pop(message.command or next(iter(self._owed), b""), None)
        elif isinstance(message, Refusal) and message.command in self._owed:
            command = self._owed.pop(message.command)[0]
            raise UserError(Message("link.command_refused", command=command))

    def check(self, sent_before: float) -> None:
        for reply, (command, sent) in self._owed.items():
            if sent < sent_before:
                line = reply.decode(errors="replace") if self._replies_ok else command
                raise UserError(Message("link.command_unconfirmed", command=line))
