"""The key file: the lab's key, wrapped by the recovery key and by each account's password."""

import hashlib
import json
import threading
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.base.keys import LabKeys, Wrapped, unwrap
from engine.base.saving import replacing, sync_folder

FORMAT = 1
FORMER = "former key"
NAMES = ("keys.json", "keys.spare.json")
"""Two copies, as the records are lost without one."""
_saving = threading.Lock()


class KeyFileLost(UserError):
    """The recovery key mends it."""


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _looks_encrypted(path: Path) -> bool:
    """A plain database compresses, even a damaged one."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        start = file.read(2**16)
        return 0 < len(start) < len(zlib.compress(start))
    return False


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

    def opened_with(self, key: bytes) -> LabKeys:
        former = tuple(unwrap(each, key.hex(), FORMER) for each in self.former)
        return LabKeys(key, self.recovery, former)

    @classmethod
    def load(cls, home: Home) -> Self | None:
        """None for a lab that has no key yet. Raises KeyFileLost if neither copy is whole."""
        paths = [path for name in NAMES if (path := home.root / name).exists()]
        for path in paths:
            with suppress(ValueError, KeyError, TypeError):
                stored = json.loads(path.read_bytes())
                if stored["format"] > FORMAT:
                    raise UserError(Message("base.archive_newer", name=path))
                if stored["sha256"] == _checksum(stored["keys"]):
                    return cls(**stored["keys"])
        if paths or _looks_encrypted(home.database):
            raise KeyFileLost(Message("base.key_file_lost", folder=home.root))
        return None

    def save(self, home: Home) -> None:
        """It is on the disk when this returns. A copy that is right already is left alone."""
        keys = asdict(self)
        text = json.dumps({"format": FORMAT, "keys": keys, "sha256": _checksum(keys)}, indent=1)
        for path in (home.folder() / name for name in NAMES):
            if not path.exists() or path.read_bytes() != text.encode():
                # Under a fixed name, no wrap of an old password lingers after a kill.
                with _saving, replacing(path, home.mode, path.name) as partial:
                    partial.write_bytes(text.encode())
        sync_folder(home.root)
