"""This station's connection to its records: which database is open, and in whose name."""

import getpass
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.lab.passwords import stored_password
from engine.lab.preferences import Preferences
from engine.records.backup.backups import Backups
from engine.records.db.database import Database, LocalFile, OnServer
from engine.records.db.upgrade import revision_of, upgrade
from engine.records.entries import Account, Occasion, Role, Server
from engine.records.store import Records


class RecordsConnection:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.preferences = Preferences.load(home)
        self.typed_passwords: dict[str, str] = {}
        """By account, for a system without a keyring."""
        self.running_tests: set[Path] = set()
        """Their journals, until they are filed."""
        self.copying = threading.RLock()
        """Held while the records or their backups are copied, moved or replaced."""
        self._operator = ""
        self.account: Account | None = Account(getpass.getuser(), frozenset(Role))
        """Who is signed in."""
        self.key: bytes | None = None
        """Of the local file and the backups. The demo has none."""
        self._records: Records | None = None
        self._has_moved = False
        self._opening = threading.RLock()

    @property
    def records(self) -> Records:
        """Opened on first use. Raises UserError for as long as they cannot be."""
        with self._opening:
            if self._has_moved:
                raise UserError(Message("lab.folder_moved"))
            if self._records is None:
                self._records = self.open(self.preferences.server, self.preferences.has_records)
                self.change(has_records=True)
            return self._records

    def unlock(self, key: bytes) -> None:
        """From now on the local file and the backups are opened with that key."""
        self.key = key

    @property
    def open_records(self) -> Records | None:
        """Without trying to open them."""
        return self._records

    @property
    def backups(self) -> Backups:
        folder = self.preferences.backup_folder or self.home.folder() / "backups"
        return Backups(Path(folder), self.home.mode)

    @property
    def operator(self) -> str:
        return self._operator or getpass.getuser()

    @operator.setter
    def operator(self, name: str) -> None:
        self._operator = name
        self._sign()

    @property
    def _who(self) -> str:
        """Anyone can type a name, so the account stands beside it."""
        account = getpass.getuser()
        return account if self.operator == account else f"{self.operator} ({account})"

    def _sign(self) -> None:
        if self._records:
            audit = self._records.audit
            audit.who, audit.station = self._who, self.preferences.station

    def change(self, **changes: Any) -> None:
        """Saves these preferences."""
        if (changed := replace(self.preferences, **changes)) != self.preferences:
            changed.save(self.home)
            self.preferences = changed
            self._sign()

    def known_password(self, server: Server) -> str | None:
        typed = self.typed_passwords.get(server.account)
        return stored_password(server) if typed is None else typed

    def _database(self, server: Server | None, password: str | None) -> Database:
        if not server:
            return LocalFile(self.home.database)
        if password is None and (password := self.known_password(server)) is None:
            raise UserError(Message("lab.password_unknown", server=server))
        return OnServer(server, password)

    def open(self, server: Server | None, must_exist: bool, password: str | None = None) -> Records:
        """The records on that server, or with None on this PC. `switch_to` puts them in use."""
        database = self._database(server, password)
        try:
            if isinstance(database, LocalFile) and not database.path.exists():
                empty = True
                if not must_exist:
                    database.path.touch(self.home.mode & 0o666)
            else:
                with database.reading() as connection:
                    empty = revision_of(connection, database.name) is None
            if empty and must_exist:
                raise UserError(Message("lab.records_gone", place=database.name))
            upgrade(database, lambda: self.backups.make(database, Occasion.UPGRADE))
        except BaseException:
            database.close()
            raise
        return Records(database, self.home.demo, self._who, self.preferences.station)

    def switch_to(self, records: Records, server: Server | None) -> None:
        with self._opening:
            self.change(server=server, has_records=True)
            self.close()
            self._records = records

    def move_home(self, folder: Path) -> None:
        """Afterwards the records open no more, until the program starts again."""
        with self.copying, self._opening:
            self.close()
            self.preferences.save(self.home)
            self.home.share(folder)
            self._has_moved = True

    def close(self) -> None:
        records, self._records = self._records, None
        if records:
            records.database.close()
