"""Copying rows between two databases of one revision, each row read back and compared."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from engine.base.progress import Progress

# The target's choice stands where both have made one.
_TARGET_DECIDES = {"policies", "models", "state", "todos", "tombstones"}
_ADVICE = " Use an empty database; or switch without copying, and restore this one's backup."


def _batch_size(table: sa.Table) -> int:
    return 1 if table.name == "pieces" else 500


def _by_key(connection: sa.Connection, table: sa.Table, rows: list[Any]) -> dict[tuple, Any]:
    key = list(table.primary_key)
    wanted = [column.in_({row[column.name] for row in rows}) for column in key]
    found = connection.execute(table.select().where(*wanted)).mappings()
    return {tuple(row[column.name] for column in key): dict(row) for row in found}


def copy_rows(
    source: sa.Connection,
    target: sa.Connection,
    tables: Collection[sa.Table],
    progress: Progress,
) -> None:
    """Adds the rows that the target lacks. Raises UserError rather than overwrite one."""
    counts = [source.scalar(sa.select(sa.func.count()).select_from(table)) or 0 for table in tables]
    progress.begin("Copying and checking", sum(counts))
    for table in tables:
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
            raise UserError(
                "Both databases have a patient of one study code, registered apart. Nothing was "
                f"copied. Change the code in one of them. ({error.orig})"
            ) from error
    stored = _by_key(target, table, batch) if lacking else present
    for key, row in keyed.items():
        if stored.get(key) != row and not (key in present and table.name in _TARGET_DECIDES):
            which = row.get("study_code", f"A row of {table.name}")
            cause = (
                "is in both databases, and differs" if key in present else "did not arrive whole"
            )
            raise UserError(f"{which} {cause}. Nothing was copied.{_ADVICE * (key in present)}")
