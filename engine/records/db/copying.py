"""Copies rows between two databases of one revision, and reads each back to compare it."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.records.db.schema import as_stored

# The target's choice stands where both have made one.
_TARGET_DECIDES = {"policies", "models", "state", "todos", "tombstones", "study", "study_fields"}


def _batch_size(table: sa.Table) -> int:
    return 1 if table.name == "pieces" else 500


def _by_key(connection: sa.Connection, table: sa.Table, rows: list[Any]) -> dict[tuple, Any]:
    key = list(table.primary_key)
    wanted = [column.in_({row[column.name] for row in rows}) for column in key]
    found = connection.execute(table.select().where(*wanted)).mappings()
    return {tuple(row[column.name] for column in key): dict(row) for row in found}


def copy_rows(
    source: sa.Connection, target: sa.Connection, tables: Collection[sa.Table], progress: Progress
) -> None:
    """Adds the rows that the target lacks. Raises UserError rather than overwrite one."""
    counts = [source.scalar(sa.select(sa.func.count()).select_from(table)) or 0 for table in tables]
    progress.begin(Message("database.copying"), sum(counts))
    for table in map(as_stored, tables):  # or another language would change their words
        size = _batch_size(table)
        rows = source.execute(table.select().execution_options(yield_per=size)).mappings()
        with rows:
            for batch in rows.partitions():
                _copy_batch(target, table, [dict(row) for row in batch])
                progress.advance(len(batch))


def _copy_batch(target: sa.Connection, table: sa.Table, batch: list[dict[str, Any]]) -> None:
    keyed = {tuple(row[column.name] for column in table.primary_key): row for row in batch}
    present = _by_key(target, table, batch)
    if lacking := [row for key, row in keyed.items() if key not in present]:
        try:
            target.execute(table.insert(), lacking)
        except sa.exc.IntegrityError as error:
            raise UserError(Message("database.code_in_both", cause=error.orig)) from error
    stored = _by_key(target, table, batch) if lacking else present
    for key, row in keyed.items():
        if stored.get(key) != row and not (key in present and table.name in _TARGET_DECIDES):
            which = row.get("study_code") or Message("database.row_of", table=table.name)
            if key in present:
                raise UserError(Message("database.row_differs", which=which))
            raise UserError(Message("database.row_not_copied", which=which))
