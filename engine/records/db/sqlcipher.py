"""SQLite files in SQLCipher 4's format: APSW behind as much of the DB-API as SQLAlchemy uses."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import apsw

_FLAGS = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI
_BUSY_MILLISECONDS = 30_000
_CACHE_KILOBYTES = 2**16
"""A page is decrypted as it enters the cache, which holds what a search of 100,000 reads."""


def uri(path: Path, key: bytes | None) -> str:
    """The key is random, so it is used raw, without SQLCipher's slow derivation."""
    secret = f"x'{key.hex()}'" if key else ""
    return f"file:{quote(os.fsencode(path), safe='')}?cipher=sqlcipher&legacy=4&key={quote(secret)}"


def is_plain(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


@contextmanager
def _standard_errors() -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        broken_rule = isinstance(error, apsw.ConstraintError)
        kind = sqlite3.IntegrityError if broken_rule else sqlite3.OperationalError
        standard = kind(re.sub(r":? ?file:\S+", "", str(error)))  # which would show the key
        standard.sqlite_errorcode = getattr(error, "result", 0)
        raise standard from None


class Cursor:
    def __init__(self, connection: apsw.Connection, unclosed: set[Cursor]) -> None:
        self._connection, self._cursor, self._unclosed = connection, connection.cursor(), unclosed
        self._cursor.exec_trace = self._describe
        unclosed.add(self)
        self.description: Sequence[Any] | None = None
        self.rowcount = self.lastrowid = -1

    def _describe(self, cursor: apsw.Cursor, *_: object) -> bool:
        """Before the query runs, as one without rows cannot be asked afterwards."""
        self.description = cursor.description or None
        return True

    def execute(self, statement: str, parameters: Sequence[Any] = ()) -> None:
        self.executemany(statement, [parameters])

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self.rowcount = 0
        with _standard_errors():
            for parameters in rows:
                self._cursor.execute(statement, parameters)
                self.rowcount += self._connection.changes()
        self.lastrowid = self._connection.last_insert_rowid()

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        with _standard_errors():
            return list(islice(self._cursor, size))

    def fetchall(self) -> list[Any]:
        return self.fetchmany(None)

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany()), None)

    def close(self) -> None:
        self._unclosed.discard(self)
        with suppress(apsw.ConnectionClosedError):
            self._cursor.close(force=True)


class Connection:
    """It begins no transaction by itself."""

    def __init__(self, path: Path, key: bytes | None) -> None:
        self._unclosed: set[Cursor] = set()
        with _standard_errors():
            self._connection = connection = apsw.Connection(uri(path, key), _FLAGS)
            connection.set_busy_timeout(_BUSY_MILLISECONDS)
            connection.pragma("temp_store", "MEMORY")  # temporary files are not encrypted
            connection.pragma("cache_size", -_CACHE_KILOBYTES)

    def create_function(self, name: str, count: int, function: Any, **options: bool) -> None:
        self._connection.create_scalar_function(name, function, count, **options)

    def cursor(self) -> Cursor:
        return Cursor(self._connection, self._unclosed)

    def _end(self, statement: str) -> None:
        for cursor in list(self._unclosed):  # one whose rows are unread would keep the file locked
            cursor.close()
        if self._connection.in_transaction:
            with _standard_errors():
                self._connection.execute(statement)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def close(self) -> None:
        self._connection.close(force=True)
