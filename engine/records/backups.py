"""Backups: each a whole SQLite database, whichever kind it was taken from."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from engine.progress import Progress
from engine.records import pieces, schema
from engine.records.audit import Audit
from engine.records.copying import copy_rows
from engine.records.database import Database, LocalFile
from engine.records.entries import Backup, Change
from engine.records.erasure import forget
from engine.records.patients import changes_between, patient_of
from engine.records.restrictions import Restrictions
from engine.records.upgrade import migrate, revision_of, upgrade
from engine.words import counted

AUTOMATIC = "automatic"
_NAME = re.compile(r"records (\d{8}T\d{12})Z (.+)\.sqlite")
_MOMENT = "%Y%m%dT%H%M%S%f"
_DAYS_KEPT, _MONTHS_KEPT = 7, 12
_AUDIT_TRAIL = (schema.events, schema.changes)


@dataclass(frozen=True)
class Backups:
    folder: Path
    mode: int
    """Of the folder, which keeps other accounts out."""

    def all(self) -> list[Backup]:
        """Newest first."""
        found = [(path, _NAME.fullmatch(path.name)) for path in self.folder.glob("*.sqlite")]
        return [
            Backup(path, datetime.strptime(name[1], _MOMENT).replace(tzinfo=UTC), name[2])
            for path, name in sorted(found, key=lambda pair: pair[0], reverse=True)
            if name
        ]

    def prepare(self) -> None:
        if not self.folder.parent.is_dir():
            raise UserError(f"The backup folder {self.folder.parent} cannot be reached.")
        self.folder.mkdir(self.mode, exist_ok=True)

    def new_path(self, occasion: str) -> Path:
        self.prepare()
        return self.folder / f"records {datetime.now(UTC):{_MOMENT}}Z {occasion}.sqlite"

    def make(self, database: Database, occasion: str, progress: Progress | None = None) -> Path:
        path = self.new_path(occasion)
        for abandoned in self.folder.glob(".*.partial*"):
            abandoned.unlink()
        partial = path.with_name(f".{path.name}.partial")
        try:
            partial.touch(self.mode & 0o666)
            with closing(LocalFile(partial)) as copy:
                _snapshot(database, copy, progress or Progress())
                copy.check()
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return path

    def rotate(self) -> None:
        """Keep the last automatic backup of each of the latest days and months."""
        automatic = [backup for backup in self.all() if backup.occasion == AUTOMATIC]
        if automatic and (damaged := _damaged_tests(automatic[0].path)):
            raise UserError(
                f"The readings of {counted(damaged, 'test')} are damaged, so older backups are "
                "kept. Restore one, or void those tests."
            )
        kept = set(automatic[:2])
        for period, count in (("%Y%m%d", _DAYS_KEPT), ("%Y%m", _MONTHS_KEPT)):
            last = {f"{backup.made_at:{period}}": backup for backup in reversed(automatic)}
            kept |= set(list(last.values())[-count:])
        for backup in set(automatic) - kept:
            backup.path.unlink()

    def move_to(self, other: Backups) -> None:
        """So that they stay in the list, in the rotation, and within reach of an erasure."""
        other.prepare()
        for backup in self.all():
            shutil.move(backup.path, other.folder / backup.path.name)

    def holding(self, patient_id: str, test_ids: list[str]) -> list[Path]:
        patients, tests = schema.patients, schema.tests
        query = sa.union(
            sa.select(patients.c.id).where(patients.c.id == patient_id),
            sa.select(tests.c.id).where(tests.c.id.in_(test_ids)),
        )

        def holds(path: Path) -> bool:
            with closing(LocalFile(path)) as backup, suppress(UserError):
                return bool(backup.rows(query))
            return True  # an unreadable one may

        return [backup.path for backup in self.all() if holds(backup.path)]

    def restrictions(self) -> Restrictions:
        """Those of the newest backup that can tell."""
        for each in self.all():
            with (
                closing(LocalFile(each.path)) as backup,
                suppress(UserError),
                backup.reading() as rows,
            ):
                return Restrictions.of(rows)
        return Restrictions()


def _snapshot(database: Database, copy: LocalFile, progress: Progress) -> None:
    if isinstance(database, LocalFile):
        database.copy_into(copy.path)
        return
    with database.reading() as source, copy.migrating() as target:
        migrate(target, revision_of(source, database.name) or "head")
        (layout := sa.MetaData()).reflect(target, only=lambda name, _: name != "alembic_version")
        copy_rows(source, target, layout.sorted_tables, progress)


def _damaged_tests(path: Path) -> int:
    tests = schema.tests
    with closing(LocalFile(path)) as backup, backup.reading() as connection:
        sound = sa.select(tests.c.id, tests.c.checksum).where(tests.c.voided.is_(None))
        return sum(pieces.get(connection, *row) is None for row in connection.execute(sound).all())


@contextmanager
def opened(path: Path, scratch: Path) -> Iterator[LocalFile]:
    """A copy of a backup at this version's schema. The backup itself is never changed."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        shutil.copyfile(path, twin := Path(folder, path.name))
        with closing(LocalFile(twin)) as copy:
            copy.name = f"The backup {path.name}"
            with copy.reading() as connection:
                if revision_of(connection, copy.name) is None:
                    raise UserError(f"{copy.name} holds no records.")
            upgrade(copy)
            yield copy


def missing(database: Database, backup: Database) -> list[str]:
    """Such as '3 tests': what the one holds and the other does not."""
    counts = {}
    for noun in ("patient", "test", "model"):
        ids = sa.select(schema.metadata.tables[f"{noun}s"].c.id)
        counts[noun] = len({*database.rows(ids)} - {*backup.rows(ids)})
    return [counted(count, noun) for noun, count in counts.items() if count]


def take_in(
    audit: Audit, source: Database, replacing: bool, remembered: Restrictions, progress: Progress
) -> None:
    """Add the source's records, or put them in place of all but the audit trail, or do nothing."""
    tables = schema.metadata.sorted_tables
    with source.reading() as rows, audit.acting() as act:
        execute = act.connection.execute
        restrictions = Restrictions.of(act.connection) | remembered
        restrictions |= Restrictions.of(rows)
        before = {row.id: patient_of(row) for row in execute(schema.patients.select())}
        for table in reversed(tables):
            if replacing and table not in _AUDIT_TRAIL:
                execute(table.delete())
        copy_rows(rows, act.connection, tables, progress)
        action = "Restored a backup" if replacing else "Copied records in"
        act.note(action, None, [Change("From", "", source.name)])
        for row in execute(schema.patients.select()).all():
            if changed := changes_between(before.pop(row.id, patient_of(row)), patient_of(row)):
                act.note(action, row.id, changed)
        for patient_id in before:  # registered since the backup, and now beyond an erasure's reach
            forget(act, patient_id)
        anything_deleted = restrictions.impose(act) or bool(before)
    if anything_deleted:
        audit.database.compact()
