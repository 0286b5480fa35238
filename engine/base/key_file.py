"""The key file: the lab's key, wrapped by the recovery key and by each account's password."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.base.keys import Wrapped
from engine.base.saving import replacing, sync_folder

FORMAT = 1
NAMES = ("keys.json", "keys.spare.json")
"""Two copies, as the records are lost without one."""


class KeyFileLost(UserError):
    """The recovery key mends it."""


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class KeyFile:
    recovery: Wrapped
    accounts: dict[str, Any] = field(default_factory=dict)
    """What each account needs to sign in while the records are shut."""
    former: list[Wrapped] = field(default_factory=list)
    """Keys that this PC had before, wrapped by the present one."""

    @property
    def key_id(self) -> str:
        return self.recovery["key_id"]

    @classmethod
    def load(cls, home: Home) -> Self | None:
        """None where there is none. Raises KeyFileLost if both copies are damaged."""
        paths = [path for name in NAMES if (path := home.root / name).exists()]
        for path in paths:
            with suppress(ValueError, KeyError, TypeError):
                stored = json.loads(path.read_bytes())
                if stored["format"] > FORMAT:
                    raise UserError(Message("base.archive_newer", name=path))
                if stored["sha256"] == _checksum(stored["keys"]):
                    return cls(**stored["keys"])
        if paths:
            raise KeyFileLost(Message("base.key_file_lost", folder=home.root))
        return None

    def save(self, home: Home) -> None:
        """It is on the disk when this returns."""
        keys = asdict(self)
        text = json.dumps({"format": FORMAT, "keys": keys, "sha256": _checksum(keys)}, indent=1)
        for name in NAMES:
            with replacing(home.folder() / name, home.mode) as partial:
                partial.write_text(text, "ascii")
        sync_folder(home.root)
