"""Migrates a database to this version's schema, or refuses it untouched."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from device.errors import UserError
from device.messages import Message
from engine.records.db.database import Database
from engine.records.db.derived import fill_in
from engine.records.db.schema import metadata

_MIGRATIONS = Path(__file__).parent / "migrations"
_VERSION_TABLE = "alembic_version"
_VERSION = sa.text(f"SELECT version_num FROM {_VERSION_TABLE}")
# Values may go only once their patient has.
_PATIENTS_REMAIN = " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM events e WHERE e.id = OLD.event_id AND e.{column} IS NOT NULL"
    f" AND NOT EXISTS (SELECT 1 FROM patients p WHERE p.id = e.{column}))"
    for column in ("patient_id", "other_patient_id")
)
_FORBIDDEN = {
    ("events", "UPDATE"): "1",
    ("events", "DELETE"): "1",
    ("changes", "UPDATE"): "1",
    ("changes", "DELETE"): _PATIENTS_REMAIN,
}
_MAY_NOT_MAKE_TRIGGERS = (1142, 1227, 1419)


def _config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config


@cache
def _known() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def revision_of(connection: sa.Connection, name: str) -> str | None:
    """None for an empty database."""
    tables = set(sa.inspect(connection).get_table_names())
    if tables and _VERSION_TABLE not in tables:
        raise UserError(Message("database.foreign", name=name))
    # Alembic would describe the table, which MySQL refuses while another station makes it.
    revision = connection.scalar(_VERSION) if tables else None
    if revision is not None and revision not in _known():
        raise UserError(Message("database.newer", name=name))
    if revision == _known()[0] and (lost := metadata.tables.keys() - tables):
        raise UserError(Message("database.table_missing", name=name, table=min(lost)))
    return revision


def check_current(connection: sa.Connection, name: str) -> None:
    """Another station may have upgraded a shared database since this one opened it."""
    if connection.scalar(_VERSION) != _known()[0]:
        raise UserError(Message("database.upgraded_meanwhile", name=name))


def migrate(connection: sa.Connection, revision: str) -> None:
    command.upgrade(_config(connection), revision)


def upgrade(database: Database, back_up: Callable[[], object] = lambda: None) -> None:
    """`back_up` is called before any migration, and stops it by raising."""
    _bring_tables_up(database, back_up)
    fill_in(database)


def _bring_tables_up(database: Database, back_up: Callable[[], object]) -> None:
    with database.reading() as connection:
        revision = revision_of(connection, database.name)
    database.check()
    if revision == _known()[0]:
        return
    if revision:
        back_up()
    with database.migrating() as connection:
        revision = revision_of(connection, database.name)  # another station may have come first
        if revision == _known()[0]:
            return
        if revision:
            if connection.dialect.name == "sqlite":  # which rebuilds no table that a trigger names
                connection.exec_driver_sql("DROP TRIGGER IF EXISTS changes_no_delete")
            migrate(connection, "head")
        else:
            # MySQL commits each table. With this one first, an interrupted start can go on.
            command.ensure_version(_config(connection))
            metadata.create_all(connection)
        _guard_audit_trail(connection)
        command.stamp(_config(connection), "head")


def _guard_audit_trail(connection: sa.Connection) -> None:
    body = (
        "WHEN {} BEGIN SELECT RAISE(ABORT, '{}'); END"
        if connection.dialect.name == "sqlite"
        else "IF {} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '{}'; END IF"
    )
    for (table, verb), condition in _FORBIDDEN.items():
        refusal = body.format(condition, "the audit trail is append-only")
        name = f"{table}_no_{verb.lower()}"
        try:
            connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {name}")
            connection.exec_driver_sql(
                f"CREATE TRIGGER {name} BEFORE {verb} ON {table} FOR EACH ROW {refusal}"
            )
        except sa.exc.OperationalError as error:
            # With binary logging, MySQL leaves triggers to its administrator. The seals remain.
            if not error.orig or error.orig.args[0] not in _MAY_NOT_MAKE_TRIGGERS:
                raise
