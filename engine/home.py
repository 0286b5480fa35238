"""The data folder: database, journals, models, profiles, settings and logs."""

import logging
import os
from dataclasses import dataclass
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Self

from platformdirs import user_data_path


@dataclass(frozen=True)
class Home:
    root: Path
    demo: bool = False

    @classmethod
    def locate(cls, demo: bool = False) -> Self:
        """The demo has a folder of its own inside the lab's."""
        root = Path(os.environ.get("BREATHPRINT_HOME") or user_data_path("Breathprint", False))
        return cls(root / "demo" if demo else root, demo)

    def folder(self, name: str = "") -> Path:
        """Made on first use, and private to the account."""
        self.root.parent.mkdir(0o700, parents=True, exist_ok=True)
        for path in (self.root, self.root / name):
            path.mkdir(0o700, exist_ok=True)
        return self.root / name

    @property
    def database(self) -> Path:
        return self.folder() / "records.sqlite"

    @property
    def profiles(self) -> Path:
        return self.root / "profiles"

    def start_log(self) -> Path:
        path = self.folder("logs") / "breathprint.log"
        handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=3, encoding="utf-8")
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s")
        return path
