"""Brings files under the lab's key. A file is replaced only by a whole copy that was read back."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from engine.base.keys import LabKeys, issue_of
from engine.base.saving import replacing, sync_folder
from engine.records.backup.files import append_wrap, carry, wrap_of
from engine.records.db.database import Damaged, LocalFile
from engine.records.db.sqlcipher import is_plain
from engine.records.db.upgrade import revision_of


def _side_files(path: Path) -> list[Path]:
    beside = (path.with_name(path.name + end) for end in ("-journal", "-wal", "-shm"))
    return [each for each in beside if each.exists()]


def with_fitting_key(path: Path, keys: LabKeys) -> LocalFile:
    """Reading it also plays back a journal that a crash left."""
    *others, last = [None] if is_plain(path) else [keys.key, *keys.former]
    for key in others:
        with suppress(Damaged), closing(LocalFile(path, key)) as file, file.reading():
            return LocalFile(path, key)
    return LocalFile(path, last)


@contextmanager
def _encrypted_in_place(path: Path, keys: LabKeys, wrapped: bool) -> Iterator[LocalFile]:
    # Under a fixed name, the next attempt clears what a kill has left.
    with replacing(path, path.stat().st_mode, path.name) as partial:
        with closing(LocalFile(partial, keys.key)) as copy:
            yield copy
            copy.check(readings=True)
        if wrapped:
            append_wrap(partial, keys)
    sync_folder(path.parent)


def _rewrite(source: LocalFile, keys: LabKeys, wrapped: bool) -> None:
    with _encrypted_in_place(source.path, keys, wrapped) as copy:
        copy.name = source.name
        source.copy_into(copy)
        source.close()
        for path in _side_files(source.path):  # spent, but they may hold pages in the clear
            path.unlink()


def encrypt_records(path: Path, keys: LabKeys) -> None:
    """Records that are damaged, or from a newer version, are refused untouched."""
    if keys.key and (keys.former or is_plain(path)):
        with closing(with_fitting_key(path, keys)) as source:
            with source.reading() as connection:
                revision_of(connection, source.name)
            if source.key != keys.key:
                _rewrite(source, keys, wrapped=False)


def encrypt_copy(path: Path, keys: LabKeys) -> None:
    """A backup or a file set aside, so that the present recovery key opens it.

    One that cannot be read as a database is kept byte for byte, inside an encrypted one.
    """
    wrapped = wrap_of(path)
    if not keys.key or (wrapped and not keys.find(wrapped["key_id"])):
        return
    own = wrapped.get("key_id") == keys.recovery["key_id"]
    is_current = own and issue_of(wrapped) >= issue_of(keys.recovery)
    if not is_current and (path.stat().st_size or _side_files(path)):
        try:
            if not path.stat().st_size:  # SQLite would discard the journal, which is all there is
                raise Damaged
            with closing(with_fitting_key(path, keys)) as source:
                _rewrite(source, keys, wrapped=True)
        except Damaged:
            if wrapped:
                raise
            with _encrypted_in_place(path, keys, wrapped=True) as copy:
                carry(copy, [path, *_side_files(path)])
    for spent in _side_files(path):
        spent.unlink()
