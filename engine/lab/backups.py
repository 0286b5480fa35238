"""Use cases of backups: making, moving and restoring them."""

import re
import shutil
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from device.errors import UserError
from device.messages import Message, listed
from engine.base.keys import LabKeys, Wrapped, recover
from engine.base.progress import Progress
from engine.lab.profiles import restore_profiles
from engine.lab.use_cases import UseCases
from engine.records.backup.backups import SCRATCH, Backups, opened, scrub
from engine.records.backup.encrypting import encrypt_copy
from engine.records.backup.files import carried, database_in, wrap_of, wraps_of
from engine.records.backup.restoring import known_elsewhere, missing, take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.db.database import Damaged
from engine.records.entries import Backup, Occasion, Role, Verdict
from engine.records.seals import verify
from engine.records.store import Records

BACKUP_INTERVAL = timedelta(hours=4)


class BackupUseCases(UseCases):
    @property
    def folder(self) -> Path:
        return self._connection.backups.folder

    def all(self) -> list[Backup]:
        """Newest first."""
        return self._connection.backups.all()

    def latest(self) -> Backup | None:
        return next(iter(self.all()), None)

    def is_due(self) -> bool:
        database, backups, latest = self._records.database, self._connection.backups, self.latest()
        behind = backups.is_behind(database)
        if not latest or not behind:
            return behind
        with database.reading() as connection:
            if not backups.restrictions().covers(Restrictions.of(connection)):
                return True  # or losing the database would undo them
        # A clock that was set back must not hold backups up for long.
        return abs(datetime.now(UTC) - latest.made_at) > BACKUP_INTERVAL

    def make(self, by_request: bool = False, progress: Progress | None = None) -> Path:
        """One made by request is never rotated away."""
        with self._connection.copying:
            backups, earlier = self._connection.backups, self.latest()
            occasion = Occasion.BY_REQUEST if by_request else Occasion.AUTOMATIC
            path = self._make(self._records, occasion, progress)
            if found := self.check_trail(earlier, Progress()).breaks:
                self._records.todos.add(
                    [Message("lab.todo.trail_changed", breaks=listed(found, 3))]
                )
            backups.rotate()
            self._records.todos.add(self.encrypt_copies())  # the disk may have been away till now
            return path

    def _make(self, records: Records, occasion: Occasion, progress: Progress | None = None) -> Path:
        path = self._connection.backups.make(records.database, occasion, progress)
        records.audit.note_backup(path, occasion)
        return path

    def make_if_behind(self) -> None:
        """For closing, when there is nobody to tell of a failure; the next start tries again."""
        records = self._connection.open_records
        with suppress(UserError, OSError):
            if records and self._connection.backups.is_behind(records.database):
                self.make()

    def check_trail(self, earlier: Backup | None, progress: Progress) -> Verdict:
        records = self._records
        try:
            with (
                closing(database_in(earlier.path, self._connection.keys))
                if earlier
                else nullcontext() as backup
            ):
                return verify(records.database, backup, progress)
        except UserError:  # the backup is unreadable, or from before there was a trail
            return verify(records.database, None, progress)

    def use_folder(self, folder: Path) -> None:
        """Inside it this station has its own, so that it rotates nobody else's backups."""
        self._require(Role.ADMINISTRATOR)
        connection, home = self._connection, self._connection.home
        station = re.sub(r"[^\w-]+", " ", connection.preferences.station).strip()
        own = folder / f"Breathprint {'demo ' * home.demo}backups of {station}"
        with connection.copying:
            old, new = connection.backups, connection.backups.at(own)
            new.prepare()
            connection.change(other_backup_folder=str(own))
            try:
                for backup in old.all():
                    if not (own / backup.path.name).exists():
                        new.copy_in(backup.path, backup.path.name)
                connection.change(backup_folder=str(own), other_backup_folder=str(old.folder))
            finally:
                self.delete_partial_copies()

    def _places(self) -> list[Backups]:
        home, other = self._connection.home, self._connection.preferences.other_backup_folder
        folders = dict.fromkeys([self.folder, Path(other or self.folder), home.root / "backups"])
        return [self._connection.backups.at(folder) for folder in folders]

    def delete_partial_copies(self) -> None:
        """Those that a kill or a full disk left behind."""
        with self._connection.copying:
            for place in self._places():
                place.sweep(self._connection.backups)
            for folder in self._connection.home.root.glob(f"{SCRATCH}????????/"):
                shutil.rmtree(folder)

    def copies(self) -> list[Path]:
        """Every file of the records that the program keeps, but the one in use."""
        home = self._connection.home
        paths = [backup.path for place in self._places() for backup in place.all()]
        paths += home.root.glob("unusable *.sqlite")
        if self._connection.preferences.server:
            paths += home.root.glob(home.database.name)
        return paths

    def encrypt_copies(self, progress: Progress | None = None) -> list[str]:
        """Brings them under the present key and recovery key. Returns what is left to do."""
        connection, progress = self._connection, progress or Progress()
        if not connection.key:
            return []
        with connection.copying:
            for journal in connection.home.root.glob("unusable *.sqlite-*"):
                journal.with_suffix(".sqlite").open("a").close()  # it may have been left alone
            failed = []
            progress.begin(Message("lab.encrypting"), len(paths := self.copies()))
            for path in paths:
                try:
                    encrypt_copy(path, connection.keys)
                except UserError, OSError:
                    failed.append(path)
                progress.advance()
        return [Message("lab.todo.not_encrypted", path=path) for path in failed]

    def scrub(self) -> list[str]:
        """Takes what was erased out of every copy of the records. Returns those out of reach."""
        home = self._connection.home
        with self._connection.copying:
            with self._records.database.reading() as connection:
                restrictions = Restrictions.of(connection)
            failed = [] if self.folder.parent.is_dir() else [str(self.folder)]
            for path in self.copies():
                try:
                    scrub(path, self._connection.keys, restrictions, home.folder())
                except UserError, OSError:
                    failed.append(str(path))
            return failed

    def _check_may_restore(self) -> None:
        self._refuse_during_a_test(Message("lab.restore_during_test"))

    def _keys_for(self, path: Path, recovery_key: str) -> LabKeys:
        """The lab's, and that of the backup if it has another."""
        keys, wrapped = self._connection.keys, wrap_of(path)
        if not wrapped or keys.find(wrapped["key_id"]):
            return keys
        if not keys.key:
            raise UserError(Message("lab.encrypted_into_demo"))
        if not recovery_key:
            raise UserError(Message("lab.recovery_key_needed"))
        return replace(keys, former=(*keys.former, self.key_of(path, recovery_key)[0]))

    def key_of(self, path: Path, recovery_key: str) -> tuple[bytes, Wrapped]:
        """A later recovery key does too, if a later backup lies beside it."""
        own = wrap_of(path)
        beside = wraps_of(each.path for each in self._connection.backups.at(path.parent).all())
        return recover([own, *(w for w in beside if w["key_id"] == own["key_id"])], recovery_key)

    def needs_recovery_key(self, path: Path) -> bool:
        wrapped, keys = wrap_of(path), self._connection.keys
        return bool(wrapped and keys.key and not keys.find(wrapped["key_id"]))

    def preview_restore(self, path: Path, recovery_key: str = "") -> list[str]:
        """What a restore of that backup would take out of the records, in words."""
        self._require(Role.ADMINISTRATOR)
        self._check_may_restore()
        keys = self._keys_for(path, recovery_key)
        with opened(path, keys, self._connection.home.folder()) as backup:
            try:
                return missing(self._records.database, backup)
            except UserError:  # records that are out of order are what a restore is for
                return []

    def restore(
        self, path: Path, progress: Progress, password: str = "", recovery_key: str = ""
    ) -> None:
        """The records as they stand are backed up first, or if unusable, set aside."""
        self._confirm(password, Role.ADMINISTRATOR)
        self._check_may_restore()
        self.put_in_place(path, self._keys_for(path, recovery_key), progress)

    def put_in_place(self, path: Path, keys: LabKeys, progress: Progress) -> None:
        """The restore itself, once someone has shown their right to it."""
        connection, home = self._connection, self._connection.home
        with connection.copying, opened(path, keys, home.folder()) as backup:
            beside = [*connection.backups.at(path.parent).all(), *self.all()]
            records, remembered = self._ready_for_restore(progress)
            remembered |= known_elsewhere(records.database, {each.path for each in beside}, keys)
            take_in(records.audit, backup, True, remembered, progress)
            restore_profiles(home, carried(backup))
            if records is not connection.open_records:
                connection.switch_to(records, connection.preferences.server)
                # Newer backups of the lost records would make this trail look tampered with.
                with suppress(UserError, OSError):
                    self._make(records, Occasion.AUTOMATIC)
                records.todos.add(self.encrypt_copies())

    def _ready_for_restore(self, progress: Progress) -> tuple[Records, Restrictions]:
        """With the restrictions of records that had to be set aside."""
        try:
            records = self._records
        except UserError:
            return self._begin_afresh(), Restrictions()
        try:
            self._make(records, Occasion.RESTORE, progress)
        except Damaged:  # among the readings, which opening does not check
            with records.database.reading() as connection:
                remembered = Restrictions.of(connection)
            self._connection.close()
            return self._begin_afresh(), remembered
        return records, Restrictions()

    def _begin_afresh(self) -> Records:
        home, server = self._connection.home, self._connection.preferences.server
        if not server:
            aside = f"unusable {datetime.now():%Y-%m-%d %H%M%S} "
            for path in home.folder().glob(f"{home.database.name}*"):
                path.rename(path.with_name(aside + path.name))
        return self._connection.open(server, must_exist=False)
