"""Opening the database, and bringing it to this version's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from device.errors import UserError

_MIGRATIONS = Path(__file__).parent / "migrations"


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.DatabaseError as error:
        raise UserError(
            f"The records in {engine.url.database} cannot be used: {error.orig}."
        ) from error


def open_database(path: Path) -> sa.Engine:
    path.touch(0o600)
    # Errors would otherwise print their parameters, and so put names in the log.
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # the driver's own BEGIN would leave migrations out
        connection.execute("PRAGMA foreign_keys = ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        with transaction(engine) as connection:
            _migrate(connection, path)
    except UserError:
        engine.dispose()
        raise
    return engine


def _migrate(connection: sa.Connection, path: Path) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise UserError(f"{path} is from a newer Breathprint, and is untouched. Update this one.")
    if current != known[0]:
        command.upgrade(config, "head")
