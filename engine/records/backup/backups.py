"""Backups: each a whole SQLite database, whichever kind it was taken from."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.base.keys import LabKeys
from engine.base.progress import Progress
from engine.base.saving import make_folder, replacing
from engine.records.audit import Act
from engine.records.backup.encrypting import encrypt_copy
from engine.records.backup.files import append_wrap, carry, database_in, holds_only_files, reading
from engine.records.backup.restrictions import Restrictions
from engine.records.db import pieces, schema
from engine.records.db.copying import copy_rows
from engine.records.db.database import Damaged, Database, LocalFile
from engine.records.db.upgrade import migrate, revision_of, upgrade
from engine.records.entries import Backup, Occasion
from engine.records.seals import last_change

SCRATCH = "tmp"
_NAME = re.compile(r"records (?:(\d{6,}) )?(\d{8}T\d{12})Z (.+)\.sqlite")
_MOMENT = "%Y%m%dT%H%M%S%f"
_DAYS_KEPT, _MONTHS_KEPT = 7, 12


@dataclass(frozen=True)
class Backups:
    folder: Path
    mode: int
    """Of the folder, which keeps other accounts out."""
    keys: LabKeys
    profiles: Path
    """The folder whose files each backup carries."""

    def at(self, folder: Path) -> Backups:
        return replace(self, folder=folder)

    def all(self) -> list[Backup]:
        """Newest first."""
        found = [
            Backup(path, datetime.strptime(at, _MOMENT).replace(tzinfo=UTC), occasion, int(n or 0))
            for path in self.folder.glob("*.sqlite")
            if (name := _NAME.fullmatch(path.name))
            for n, at, occasion in [name.groups()]
        ]
        return sorted(found, key=lambda backup: (backup.number, backup.made_at), reverse=True)

    def prepare(self) -> None:
        if not self.folder.parent.is_dir():
            raise UserError(
                Message("database.backup_folder_unreachable", folder=self.folder.parent)
            )
        make_folder(self.folder, self.mode)

    def new_path(self, occasion: Occasion) -> Path:
        self.prepare()
        number = 1 + max((backup.number for backup in self.all()), default=0)
        return self.folder / f"records {number:06} {datetime.now(UTC):{_MOMENT}}Z {occasion}.sqlite"

    def make(
        self, database: Database, occasion: Occasion, progress: Progress | None = None
    ) -> Path:
        path = self.new_path(occasion)
        with replacing(path, self.mode) as partial:
            with closing(LocalFile(partial, self.keys.key)) as copy:
                _snapshot(database, copy, progress or Progress())
                carry(copy, self.profiles.glob("*.json"))
                copy.check()
            append_wrap(partial, self.keys)
        return path

    def copy_in(self, source: Path, name: str) -> None:
        with replacing(self.folder / name, self.mode) as partial:
            shutil.copyfile(source, partial)

    def retire(self, records: Path, name: str) -> None:
        """Turns records that are no longer in use into a backup, even damaged ones."""
        try:
            with closing(database_in(records, self.keys)) as database:
                self.make(database, Occasion.MOVE)
        except UserError:
            self.copy_in(records, name)
            encrypt_copy(self.folder / name, self.keys)
        records.unlink()

    def sweep(self, kept: Backups) -> None:
        """Delete what a kill left half-written, and what has arrived in the folder `kept`."""
        for path in self.folder.glob(".*.partial*"):
            path.unlink()
        for backup in self.all():
            copy = kept.folder / backup.path.name
            if copy.exists() and not copy.samefile(backup.path):
                backup.path.unlink()

    def rotate(self) -> None:
        """Keep the last automatic backup of each of the latest days and months."""
        automatic = [backup for backup in self.all() if backup.occasion == Occasion.AUTOMATIC]
        if automatic and (damaged := _damaged_tests(automatic[0].path, self.keys)):
            raise UserError(Message("database.backup_has_damage", count=damaged))
        kept = set(automatic[:2])
        for period, count in (("%Y%m%d", _DAYS_KEPT), ("%Y%m", _MONTHS_KEPT)):
            last = {f"{backup.made_at:{period}}": backup for backup in reversed(automatic)}
            kept |= set(list(last.values())[-count:])
        for backup in set(automatic) - kept:
            backup.path.unlink()

    def is_behind(self, database: Database) -> bool:
        """Whether the records have changed since the newest backup."""
        with database.reading() as connection:
            seal = last_change(connection)
        for newest in self.all()[:1]:
            with suppress(UserError), reading(newest.path, self.keys) as rows:
                return last_change(rows) != seal
        return bool(database.rows(sa.select(schema.events.c.id).limit(1)))

    def restrictions(self) -> Restrictions:
        """Those of the newest backup that can tell."""
        for each in self.all():
            with suppress(UserError), reading(each.path, self.keys) as rows:
                return Restrictions.of(rows)
        return Restrictions()


def _snapshot(database: Database, copy: LocalFile, progress: Progress) -> None:
    if isinstance(database, LocalFile):
        database.copy_into(copy)
        return
    with database.reading() as source, copy.migrating() as target:
        migrate(target, revision_of(source, database.name) or "head")
        (layout := sa.MetaData()).reflect(target, only=lambda name, _: name != "alembic_version")
        copy_rows(source, target, layout.sorted_tables, progress)


def _damaged_tests(path: Path, keys: LabKeys) -> int:
    tests = schema.tests
    with reading(path, keys) as connection:
        sound = sa.select(tests.c.id, tests.c.checksum).where(tests.c.voided.is_(None))
        return sum(pieces.get(connection, *row) is None for row in connection.execute(sound).all())


@contextmanager
def opened(path: Path, keys: LabKeys, scratch: Path) -> Iterator[LocalFile]:
    """A copy of a backup with the lab's key and this version's schema. The backup is unchanged."""
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=scratch) as folder,
        closing(LocalFile(Path(folder, "copy.sqlite"), keys.key)) as copy,
    ):
        with closing(database_in(path.resolve(strict=True), keys)) as backup:
            name = backup.name = copy.name = Message("database.the_backup", name=path.name)
            with backup.reading() as connection:
                if holds_only_files(connection):
                    raise Damaged(Message("database.backup_was_damaged", name=name))
                if revision_of(connection, name) is None:
                    raise UserError(Message("database.backup_empty", name=name))
            backup.copy_into(copy)
        upgrade(copy)
        yield copy


def scrub(path: Path, keys: LabKeys, restrictions: Restrictions, scratch: Path) -> None:
    """Take what was erased out of a backup of any revision, whole or not at all."""
    with reading(path, keys) as rows:
        held = {
            key
            for table in (schema.patients, schema.tests)
            for key in rows.scalars(sa.select(table.c.id))
        }
    if held.isdisjoint(restrictions.erased.marks):
        return
    with opened(path, keys, scratch) as copy:
        with copy.writing() as connection:
            # Its trail gains no event, which the records' own would lack.
            restrictions.impose(Act(connection, "", ""))
        with replacing(path, path.stat().st_mode) as partial:
            copy.copy_into(LocalFile(partial, keys.key))
            append_wrap(partial, keys)
