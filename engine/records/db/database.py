"""Transactions on SQLite or MySQL, and all that differs between the two."""

import sqlite3
import ssl
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from device.errors import UserError, disk_full
from device.messages import Message
from engine.records.db import sqlcipher
from engine.records.db.schema import pieces
from engine.records.entries import Server, Unreachable

_CONNECT_SECONDS, _ANSWER_SECONDS = 4, 20
_MIGRATION_SECONDS, _COMPACTION_WAIT = 600, 1
_HOLD_PATIENTS_DATA = ("patients", "tests", "results", "changes", "pieces")
MOST_VARIABLES = 400
"""Of a list of ids that is sent in parts. SQLite limits a statement's variables."""


class Damaged(UserError):
    """A file that only a restore will mend."""


class Database(ABC):
    """An open database. Its errors become UserError, without parameters, which may hold names."""

    def __init__(self, name: str, engine: sa.Engine) -> None:
        self.name, self._engine = name, engine
        self._claim_errors(engine)

    def _claim_errors(self, engine: sa.Engine) -> None:
        """While rows are copied, an error passes through the other database's block too."""

        @sa.event.listens_for(engine, "handle_error")
        def claim(context: sa.engine.ExceptionContext) -> None:
            vars(context.original_exception)["database"] = self

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connected(
        self, engine: sa.Engine | None = None, **options: Any
    ) -> Iterator[sa.Connection]:
        try:
            with (engine or self._engine).connect() as connection:
                yield connection.execution_options(**options)
                connection.commit()
        except sa.exc.DBAPIError as error:
            raise getattr(error.orig, "database", self)._explain(error) from error
        except self._engine.dialect.loaded_dbapi.Error as error:  # bare, from setting an option
            raise self._explain(sa.exc.DBAPIError(None, None, error)) from error

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """It sees the records as they were at one moment."""
        return self._connected()

    def rows(self, query: sa.Executable) -> list[sa.Row[Any]]:
        with self.reading() as connection:
            return list(connection.execute(query))

    @abstractmethod
    def writing(self) -> AbstractContextManager[sa.Connection]:
        """All or nothing. Rows that it reads `with_for_update` stay as they are until it ends."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[sa.Connection]:
        """Like `writing`, for one station at a time."""

    @abstractmethod
    def check(self) -> None:
        """Raises UserError if the database is damaged."""

    @abstractmethod
    def compact(self) -> None:
        """Rewrite the tables, so that nothing deleted lingers in their free pages."""

    @abstractmethod
    def _explain(self, error: sa.exc.DBAPIError) -> UserError: ...


def _code(error: sa.exc.DBAPIError) -> int:
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF


class LocalFile(Database):
    """An SQLite file, which is encrypted if there is a key."""

    def __init__(self, path: Path, key: bytes | None = None) -> None:
        self.path, self.key = path, key
        engine = sa.create_engine(
            "sqlite://",
            creator=lambda: sqlcipher.Connection(path, key),
            hide_parameters=True,
            poolclass=sa.QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,  # the last connection has the decrypted pages
        )
        super().__init__(str(path), engine)

        @sa.event.listens_for(self._engine, "begin")
        def begin(connection: sa.Connection) -> None:
            options = connection.get_execution_options()
            # Rebuilding a table in a migration would trip over the keys that point at it.
            keys = "OFF" if options.get("migrating") else "ON"
            for pragma in (f"foreign_keys = {keys}", "secure_delete = ON", "synchronous = EXTRA"):
                connection.exec_driver_sql(f"PRAGMA {pragma}").close()
            if statement := options.get("begin", "BEGIN"):
                connection.exec_driver_sql(statement)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return self._connected(begin="BEGIN IMMEDIATE")

    def migrating(self) -> AbstractContextManager[sa.Connection]:
        return self._connected(begin="BEGIN IMMEDIATE", migrating=True)

    def check(self, readings: bool = False) -> None:
        """Not the readings unless asked: they are most of the file, and have checksums."""
        with self.reading() as connection:
            skipped = set() if readings else {pieces.name}
            for table in set(sa.inspect(connection).get_table_names()) - skipped:
                quoted = connection.dialect.identifier_preparer.quote(table)
                if connection.exec_driver_sql(f"PRAGMA quick_check({quoted})").scalar() != "ok":
                    raise Damaged(Message("database.table_damaged", name=self.name, table=table))

    def compact(self) -> None:
        with self._connected(begin=None) as connection:
            connection.exec_driver_sql("VACUUM")

    def copy_into(self, empty: LocalFile) -> None:
        """The copy is written with its own key, and at no moment in the clear."""
        path = empty.path
        with self._connected(begin=None) as connection:
            try:
                connection.exec_driver_sql("VACUUM INTO ?", (sqlcipher.uri(path, empty.key),))
            except sa.exc.OperationalError as error:
                if _code(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN):
                    raise
                raise UserError(
                    Message("database.backup_not_written", folder=path.parent, cause=error.orig)
                ) from error

    def _explain(self, error: sa.exc.DBAPIError) -> UserError:
        if _code(error) == sqlite3.SQLITE_FULL:
            return UserError(disk_full(self.path.parent))
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return Damaged(Message("database.damaged", name=self.name, cause=error.orig))
        return UserError(Message("database.unusable", name=self.name, cause=error.orig))


class OnServer(Database):
    _REMEDIES = {  # noqa: RUF012
        1044: Message("database.no_rights"),
        1045: Message("database.wrong_password"),
        1049: Message("database.absent"),
        2026: Message("database.no_tls"),
    }
    _GONE = (1053, 1927, 2003, 2006, 2013, 2055)

    def __init__(self, server: Server, password: str) -> None:
        self._server = server
        url = sa.URL.create(
            "mysql+pymysql", server.user, None, server.host, server.port, server.database
        )
        options: dict[str, Any] = {
            "password": password.encode(),  # PyMySQL would send text as Latin-1
            "charset": "utf8mb4",
            "connect_timeout": _CONNECT_SECONDS,
            # A lax server would cut long text short instead of refusing it.
            "sql_mode": "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
        }
        if server.needs_tls:
            try:
                options["ssl"] = ssl.create_default_context(cafile=server.certificate or None)
            except OSError as error:
                raise UserError(
                    Message("database.bad_certificate", certificate=server.certificate)
                ) from error
        limits = dict.fromkeys(("read_timeout", "write_timeout"), _ANSWER_SECONDS)
        common: dict[str, Any] = {"hide_parameters": True, "isolation_level": "REPEATABLE READ"}
        # The ping renews a connection that the server dropped during an idle night.
        engine = sa.create_engine(
            url, connect_args=options | limits, pool_pre_ping=True, max_overflow=-1, **common
        )
        self._unhurried = sa.create_engine(
            url, connect_args=options, poolclass=sa.NullPool, **common
        )
        super().__init__(str(server), engine)
        self._claim_errors(self._unhurried)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        # Under REPEATABLE READ, locks on gaps would let two stations' inserts deadlock.
        return self._connected(isolation_level="READ COMMITTED")

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        lock = sa.func.get_lock(f"breathprint {self._server.database}"[:64], _MIGRATION_SECONDS)
        with self._connected(self._unhurried) as connection:  # closing it frees the lock
            if not connection.scalar(sa.select(lock)):
                raise Unreachable(Message("database.being_upgraded", name=self.name))
            yield connection

    def check(self) -> None:
        """The server checks each page as it reads it."""

    def compact(self) -> None:
        with self._connected(self._unhurried) as connection:
            # While it waits for a table, every station waits behind it.
            connection.exec_driver_sql(f"SET SESSION lock_wait_timeout = {_COMPACTION_WAIT}")
            for table in _HOLD_PATIENTS_DATA:
                report = connection.exec_driver_sql(f"OPTIMIZE TABLE {table}")
                if failures := [row.Msg_text for row in report if row.Msg_type.lower() == "error"]:
                    raise UserError(Message("database.not_compacted", cause=failures[0]))

    def _explain(self, error: sa.exc.DBAPIError) -> UserError:
        assert error.orig
        code, cause = error.orig.args[0], getattr(error.orig, "original_exception", None)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UserError(
                Message("database.untrusted", host=self._server.host, cause=cause.verify_message)
            )
        if code in self._GONE or error.connection_invalidated:
            return Unreachable(Message("database.unreachable", name=self.name))
        remedy = self._REMEDIES.get(code) or Message(
            "database.server_says", cause=error.orig.args[-1]
        )
        return UserError(Message("database.refused", name=self.name, remedy=remedy))
