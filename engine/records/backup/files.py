"""A backup's file: a database, with further files in one table and the key's wrap at its end.

The wrap is a ZIP archive after the last page, where SQLite does not look.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import sqlalchemy as sa

from engine.base.keys import LabKeys, Wrapped
from engine.records.db.database import LocalFile
from engine.records.db.sqlcipher import is_plain

_WRAP = "recovery.json"
_PIECE_BYTES = 2**20
_carried = sa.Table(
    "carried_files",
    sa.MetaData(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


def append_wrap(path: Path, keys: LabKeys) -> None:
    if keys.recovery:
        with ZipFile(path, "a") as archive:
            archive.writestr(_WRAP, json.dumps(keys.recovery))


def wrap_of(path: Path) -> Wrapped:
    """Empty for a plain backup, and for a file that is no backup or is cut short."""
    unreadable = suppress(BadZipFile, KeyError, RuntimeError, TypeError, ValueError)
    with unreadable, ZipFile(path) as archive:
        wrapped = json.loads(archive.read(_WRAP))
        return wrapped if wrapped["key_id"] else {}
    return {}


def wraps_of(paths: Iterable[Path]) -> list[Wrapped]:
    """The distinct ones of those backups that can be read."""
    found = []
    for path in paths:
        with suppress(OSError):
            if (wrapped := wrap_of(path)) and wrapped not in found:
                found.append(wrapped)
    return found


def database_in(path: Path, keys: LabKeys) -> LocalFile:
    """Plain, or with whichever of the keys its wrap names."""
    if is_plain(path):
        return LocalFile(path)
    with suppress(OSError):  # the database says so in its own way
        return LocalFile(path, keys.find(wrap_of(path).get("key_id")) or keys.key)
    return LocalFile(path, keys.key)


@contextmanager
def reading(path: Path, keys: LabKeys) -> Iterator[sa.Connection]:
    with closing(database_in(path, keys)) as backup, backup.reading() as connection:
        yield connection


def carry(backup: LocalFile, paths: Iterable[Path]) -> None:
    with backup.writing() as connection:
        _carried.drop(connection, checkfirst=True)
        _carried.create(connection)
        for path in paths:
            with path.open("rb") as file:
                for place, piece in enumerate(iter(lambda: file.read(_PIECE_BYTES), b"")):
                    row = {"name": path.name, "place": place, "content": piece}
                    connection.execute(_carried.insert(), row)


def carried(backup: LocalFile) -> dict[str, bytes]:
    """By name. An earlier release's backup has none."""
    files: dict[str, bytes] = {}
    with backup.reading() as connection:
        if sa.inspect(connection).has_table(_carried.name):
            for row in connection.execute(_carried.select().order_by(_carried.c.place)):
                files[row.name] = files.get(row.name, b"") + row.content
    return files


def holds_only_files(connection: sa.Connection) -> bool:
    return sa.inspect(connection).get_table_names() == [_carried.name]
