"""This station's settings, in settings.json: where its records are, and how its lists are read."""

import json
import platform
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.base.saving import write_whole
from engine.records.entries import Server

FORMAT = 3
_FILE = "settings.json"


@dataclass(frozen=True)
class Preferences:
    station: str = field(default_factory=platform.node)
    server: Server | None = None
    backup_folder: str = ""
    """Empty for the data folder."""
    has_records: bool = False
    """They have been opened before, so finding none means that they were lost."""
    other_backup_folder: str = ""
    """The other folder of the last move of the backups, where a kill may have left copies."""
    idle_minutes: int = 10
    list_columns: dict[str, str] = field(default_factory=dict)
    """What the user has made of the columns of patient lists."""
    list_encoding: str = ""
    """The last that was confirmed, which is offered first."""
    definition: dict[str, Any] = field(default_factory=dict)
    """The study's, as last read, for testing while the records are away."""

    @classmethod
    def load(cls, home: Home) -> Self:
        """A damaged file is refused: the defaults might be another database than the lab's."""
        path = home.root / _FILE
        if not path.exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") > FORMAT:
                raise UserError(Message("lab.settings_newer", path=path))
            return cls(**stored | {"server": stored["server"] and Server(**stored["server"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(Message("lab.settings_damaged", path=path)) from error

    def save(self, home: Home) -> None:
        write_whole(home.folder() / _FILE, json.dumps({"format": FORMAT, **asdict(self)}, indent=1))
