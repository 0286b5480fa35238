"""The keeping of a station's records: opening them where they are, backups, and moves."""

import getpass
import re
import shutil
import threading
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.messages import listed
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.preferences import Preferences
from engine.records.backup.backups import SCRATCH, Backups, opened, scrub
from engine.records.backup.restoring import known_elsewhere, missing, take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.db.database import Damaged, Database, LocalFile, OnServer
from engine.records.db.server import Server
from engine.records.db.upgrade import revision_of, upgrade
from engine.records.entries import Backup, Occasion
from engine.records.seals import breaks
from engine.records.store import Records

BACKUP_INTERVAL = timedelta(hours=4)


class RecordsConnection:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.preferences = Preferences.load(home)
        self._operator = ""
        self._records: Records | None = None
        self._has_moved = False
        self._typed_passwords: dict[str, str] = {}
        self._opening, self._copying = threading.RLock(), threading.RLock()

    @property
    def records(self) -> Records:
        """Opened on first use. Raises UserError for as long as they cannot be."""
        with self._opening:
            if self._has_moved:
                raise UserError("The data folder has moved. Start Breathprint again.")
            if self._records is None:
                self._records = self._open(self._database(), self.preferences.has_records)
                self.change(has_records=True)
            return self._records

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
        if (changed := replace(self.preferences, **changes)) != self.preferences:
            changed.save(self.home)
            self.preferences = changed
            self._sign()

    def close(self) -> None:
        records, self._records = self._records, None
        if records:
            records.database.close()

    def _database(self) -> Database:
        if not (server := self.preferences.server):
            return LocalFile(self.home.database)
        if (password := self._known_password(server)) is None:
            raise UserError(f"The password of {server} is not known. Enter it in Settings.")
        return OnServer(server, password)

    def _known_password(self, server: Server) -> str | None:
        typed = self._typed_passwords.get(server.account)
        return server.stored_password() if typed is None else typed

    def try_server(self, server: Server, password: str) -> bool:
        """Connects, changes nothing, and says whether the database holds records already."""
        database = OnServer(server, password or self._known_password(server) or "")
        with closing(database), database.reading() as connection:
            return revision_of(connection, database.name) is not None

    def _open(self, database: Database, must_exist: bool) -> Records:
        try:
            if isinstance(database, LocalFile) and not database.path.exists():
                empty = True
                if not must_exist:
                    database.path.touch(self.home.mode & 0o666)
            else:
                with database.reading() as connection:
                    empty = revision_of(connection, database.name) is None
            if empty and must_exist:
                raise UserError(
                    f"The records are gone from {database.name}. Put them back, or restore a "
                    "backup in Settings."
                )
            upgrade(database, lambda: self.backups.make(database, Occasion.UPGRADE))
        except BaseException:
            database.close()
            raise
        return Records(database, self.home.demo, self._who, self.preferences.station)

    @property
    def backups(self) -> Backups:
        return Backups(
            Path(self.preferences.backup_folder or self.home.folder() / "backups"), self.home.mode
        )

    def use_backup_folder(self, folder: Path) -> None:
        """Inside it this station has its own, so that it rotates nobody else's backups."""
        station = re.sub(r"[^\w-]+", " ", self.preferences.station).strip()
        own = folder / f"Breathprint {'demo ' * self.home.demo}backups of {station}"
        with self._copying:
            old, new = self.backups, Backups(own, self.home.mode)
            new.prepare()
            self.change(other_backup_folder=str(own))
            try:
                for backup in old.all():
                    if not (own / backup.path.name).exists():
                        new.copy_in(backup.path, backup.path.name)
                self.change(backup_folder=str(own), other_backup_folder=str(old.folder))
            finally:
                self.sweep()

    def _backup_places(self) -> list[Backups]:
        other = self.preferences.other_backup_folder or self.backups.folder
        folders = dict.fromkeys([self.backups.folder, Path(other), self.home.root / "backups"])
        return [Backups(folder, self.home.mode) for folder in folders]

    def sweep(self) -> None:
        """Delete what a kill or a full disk left behind."""
        with self._copying:
            for place in self._backup_places():
                place.sweep(self.backups)
            for folder in self.home.root.glob(f"{SCRATCH}????????/"):
                shutil.rmtree(folder)

    def scrub_backups(self) -> list[str]:
        """Take what was erased out of every copy of the records. Returns those out of reach."""
        with self._copying:
            with self.records.database.reading() as connection:
                restrictions = Restrictions.of(connection)
            paths = [backup.path for place in self._backup_places() for backup in place.all()]
            paths += self.home.root.glob("unusable *.sqlite")
            paths += self.home.root.glob(self.home.database.name) if self.preferences.server else []
            failed = [] if self.backups.folder.parent.is_dir() else [str(self.backups.folder)]
            for path in paths:
                try:
                    scrub(path, restrictions, self.home.folder())
                except UserError, OSError:
                    failed.append(str(path))
            return failed

    def backup_is_due(self) -> bool:
        database, made = self.records.database, self.backups.all()
        behind = self.backups.is_behind(database)
        if not made or not behind:
            return behind
        with database.reading() as connection:
            if not self.backups.restrictions().covers(Restrictions.of(connection)):
                return True  # or losing the database would undo them
        # A clock that was set back must not hold backups up for long.
        return abs(datetime.now(UTC) - made[0].made_at) > BACKUP_INTERVAL

    def back_up_if_behind(self) -> None:
        """For closing, when there is nobody to tell of a failure; the next start tries again."""
        with suppress(UserError, OSError):
            if self._records and self.backups.is_behind(self._records.database):
                self.back_up()

    def _check_trail(self, witness: Backup | None) -> None:
        records = self.records
        try:
            with closing(LocalFile(witness.path)) if witness else nullcontext() as backup:
                found = breaks(records.database, backup)
        except UserError:  # the backup is unreadable, or from before there was a trail
            found = breaks(records.database)
        text = f"Find out who changed the audit trail outside Breathprint: {listed(found, 3)}."
        records.todos.add([text] * bool(found))

    def back_up(self, by_request: bool = False, progress: Progress | None = None) -> Path:
        """One made by request is never rotated away."""
        with self._copying:
            occasion = Occasion.BY_REQUEST if by_request else Occasion.AUTOMATIC
            witness = next(iter(self.backups.all()), None)
            path = self.backups.make(self.records.database, occasion, progress)
            self._check_trail(witness)
            self.backups.rotate()
            return path

    def missing_from(self, path: Path) -> list[str]:
        """What a restore of that backup would take out of the records, in words."""
        with opened(path, self.home.folder()) as backup:
            try:
                return missing(self.records.database, backup)
            except UserError:  # records that are out of order are what a restore is for
                return []

    def restore(self, path: Path, progress: Progress) -> None:
        """The records as they stand are backed up first, or if unusable, set aside."""
        with self._copying, opened(path, self.home.folder()) as backup:
            beside = [*Backups(path.parent, self.home.mode).all(), *self.backups.all()]
            records, remembered = self._ready_for_restore(progress)
            remembered |= known_elsewhere(records.database, {each.path for each in beside})
            take_in(records.audit, backup, True, remembered, progress)
            if records is not self._records:
                self._records = records
                # Newer backups of the lost records would make this trail look tampered with.
                with suppress(UserError, OSError):
                    self.backups.make(records.database, Occasion.AUTOMATIC)

    def _ready_for_restore(self, progress: Progress) -> tuple[Records, Restrictions]:
        """With the restrictions of records that had to be set aside."""
        try:
            records = self.records
        except UserError:
            return self._begin_afresh(), Restrictions()
        try:
            self.backups.make(records.database, Occasion.RESTORE, progress)
        except Damaged:  # among the readings, which opening does not check
            with records.database.reading() as connection:
                remembered = Restrictions.of(connection)
            self.close()
            return self._begin_afresh(), remembered
        return records, Restrictions()

    def _begin_afresh(self) -> Records:
        if not self.preferences.server:
            aside = f"unusable {datetime.now():%Y-%m-%d %H%M%S} "
            for path in self.home.folder().glob(f"{self.home.database.name}*"):
                path.rename(path.with_name(aside + path.name))
        return self._open(self._database(), must_exist=False)

    def move_to(self, server: Server | None, password: str, copy: bool, progress: Progress) -> bool:
        """Use that server from now on, or with None this PC. Says if the password was stored.

        A local database that is left becomes a backup, so that it cannot be taken for current.
        """
        with self._copying:
            was_local = self.preferences.server is None
            if was_local and not server:
                raise UserError("The records are already on this PC.")
            source = self.records.database if copy else None
            password = password or (server and self._known_password(server)) or ""
            database = OnServer(server, password) if server else LocalFile(self.home.database)
            stays = bool(server and server.is_same_database(self.preferences.server))
            if server and stays:
                self.try_server(server, password)
                self._typed_passwords[server.account] = password  # a restore may need it next
            target = self._open(database, must_exist=stays)
            try:
                if source:
                    take_in(target.audit, source, False, Restrictions(), progress)
                retired = self.backups.new_path(Occasion.MOVE) if was_local else None
            except BaseException:
                database.close()
                raise
            with self._opening:
                self.change(server=server, has_records=True)
                self.close()
                self._records = target
                self._typed_passwords = {server.account: password} if server else {}
            if retired and self.home.database.exists():
                self.backups.copy_in(self.home.database, retired.name)
                self.home.database.unlink()
            return not server or server.store_password(password)

    def share_folder(self, folder: Path) -> None:
        with self._copying, self._opening:
            self.close()
            self.preferences.save(self.home)
            self.home.share(folder)
            self._has_moved = True
