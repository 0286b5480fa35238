"""Use cases of the lab's key: making it, and getting it back with the recovery key."""

from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.key_file import KeyFile
from engine.base.keys import recover, wrap_for_recovery
from engine.lab.use_cases import UseCases


class KeyUseCases(UseCases):
    def set_up(self, key: bytes, recovery_key: str, accounts: dict[str, Any]) -> None:
        """For a new lab, or an earlier release's, whose records are encrypted as they next open.

        `accounts` go into the key file with it, so that a kill leaves nobody locked out.
        """
        home = self._connection.home
        if KeyFile.load(home):
            raise UserError(Message("lab.has_key"))
        KeyFile(wrap_for_recovery(key, recovery_key), accounts).save(home)
        self._connection.unlock(key)

    def recover(self, recovery_key: str) -> bytes:
        """Unlocks the records without a password, and mends a lost key file. Returns the key."""
        file = KeyFile.load(self._connection.home)
        key, _ = recover([file.recovery] if file else [], recovery_key)
        self._connection.unlock(key)
        return key
