"""This station's connection to its records: which database is open, and in whose name."""

import getpass
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.base.key_file import KeyFile
from engine.base.keys import LabKeys, Wrapped, issue_of, key_id
from engine.lab.passwords import stored_password
from engine.lab.preferences import Preferences
from engine.lab.sign_in_log import SignInLog
from engine.records import accounts
from engine.records.accounts import Credentials
from engine.records.backup.backups import Backups
from engine.records.backup.encrypting import encrypt_records
from engine.records.db.database import Database, LocalFile, OnServer
from engine.records.db.upgrade import revision_of, upgrade
from engine.records.entries import Account, NotAllowed, Occasion, Role, Server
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
        self.sign_ins = SignInLog(home)
        self._signing, self._caching = threading.Lock(), threading.Lock()
        self._is_away = False
        self.account = Account(getpass.getuser(), frozenset(Role)) if home.demo else None
        """Who is signed in. The demo needs no account."""
        self.keys = LabKeys()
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
        file = KeyFile.load(self.home)
        if not file or file.key_id != key_id(key):  # or what it encrypted could not be opened again
            raise UserError(Message("lab.other_key"))
        file.save(self.home)  # which mends a damaged copy
        self.keys = file.opened_with(key)

    @property
    def key(self) -> bytes | None:
        return self.keys.key

    @property
    def open_records(self) -> Records | None:
        """Without trying to open them."""
        return self._records

    @property
    def backups(self) -> Backups:
        folder = self.preferences.backup_folder or self.home.folder() / "backups"
        return Backups(Path(folder), self.home.mode, self.keys, self.home.profiles)

    @property
    def operator(self) -> str:
        return self.account.name if self.account else ""

    def sign(self, account: Account | None) -> None:
        """Whatever is done from now on is done in that name."""
        with self._signing:
            self.account = account
            self._sign()

    def current_account(self) -> Account | None:
        """As the records have it now; while they are away, as it was last known."""
        account, records = self.account, self._records
        if account and records and not (self.home.demo or self._is_away):
            try:
                with records.database.reading() as connection:
                    found = accounts.with_id(connection, account.id)
            except UserError:
                self._is_away = True  # so that a silent server is waited for only once
                return account
            with self._signing:
                if self.account is account:  # unless the user has changed meanwhile
                    self.account = found.account if found and found.wrapped else None
        return self.account

    def cached_accounts(self) -> list[Credentials]:
        file = KeyFile.load(self.home)
        return list(map(Credentials.from_row, file.accounts.values())) if file else []

    def follow_accounts(self) -> list[Credentials]:
        """Caches the records' accounts in the key file, and audits the sign-ins that wait."""
        self._is_away = True
        records = self.records
        with self._caching, records.database.reading() as connection:
            stored, file = accounts.stored(connection), KeyFile.load(self.home)
            rows = accounts.to_rows(stored)
            if file and accounts.lab_key_id(stored) == file.key_id and rows != file.accounts:
                replace(file, accounts=rows).save(self.home)
        self._follow_recovery_key(records.database)
        self._is_away = False
        self.current_account()
        self.sign_ins.hand_over(records.audit)
        return stored

    def _follow_recovery_key(self, database: Database) -> None:
        """The latest one stands, in the records and in the key file alike."""
        if not (own := self.keys.recovery):
            return
        with database.reading() as connection:
            stored = accounts.recovery_wrap(connection, own["key_id"])
        if not stored or issue_of(stored) < issue_of(own):
            with database.writing() as connection:
                accounts.put_recovery_wrap(connection, own)
        elif stored != own:
            with self._caching:
                replace(KeyFile.load(self.home) or KeyFile(own), recovery=stored).save(self.home)
                self.keys = replace(self.keys, recovery=stored)

    def accounts_on(
        self, server: Server, password: str | None = None
    ) -> tuple[list[Credentials], Wrapped | None]:
        """With the recovery key's wrap of their lab's key. It changes nothing there."""
        with closing(self._database(server, password)) as database, database.reading() as rows:
            stored = accounts.stored(rows)
            key = accounts.lab_key_id(stored)
            return stored, accounts.recovery_wrap(rows, key) if key else None

    def _seed_accounts(self, database: Database) -> None:
        """So that a lab takes its accounts along to any new database."""
        with database.reading() as connection:
            has_accounts = accounts.stored(connection)
        if has_accounts and self.home.demo and isinstance(database, OnServer):
            raise UserError(Message("accounts.demo_on_real_server"))
        if not has_accounts and (file := KeyFile.load(self.home)):
            with database.writing() as connection:
                accounts.seed(connection, self.cached_accounts(), file.recovery)

    def _sign(self) -> None:
        if self._records:
            audit = self._records.audit
            audit.who, audit.station = self.operator, self.preferences.station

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
            encrypt_records(self.home.database, self.keys)
            return LocalFile(self.home.database, self.key)
        if password is None and (password := self.known_password(server)) is None:
            raise UserError(Message("lab.password_unknown", server=server))
        return OnServer(server, password)

    def open(self, server: Server | None, must_exist: bool, password: str | None = None) -> Records:
        """The records on that server, or with None on this PC. `switch_to` puts them in use."""
        if not (self.key or self.home.demo):  # or the file and its backups would be plain
            raise NotAllowed(Message("accounts.sign_in_first"))
        database, made = self._database(server, password), list[Path]()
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
            upgrade(database, lambda: made.append(self.backups.make(database, Occasion.UPGRADE)))
            self._seed_accounts(database)
        except BaseException:
            database.close()
            raise
        records = Records(database, self.home.demo, self.operator, self.preferences.station)
        for path in made:
            records.audit.note_backup(path, Occasion.UPGRADE)
        return records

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
