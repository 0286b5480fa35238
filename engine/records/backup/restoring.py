"""Restores a backup in place of the present records, or merges in another database's."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.base.keys import LabKeys
from engine.base.progress import Progress
from engine.records.actions import REMOVED
from engine.records.audit import Audit
from engine.records.backup.files import reading
from engine.records.backup.restrictions import Restrictions
from engine.records.db import numbers, schema
from engine.records.db.copying import copy_rows
from engine.records.db.database import Database
from engine.records.definitions import definition_in
from engine.records.entries import Change
from engine.records.erasure import compact_if_due, forget
from engine.records.patients import changes_between, patient_of

_OUTLAST = (schema.events, schema.changes, schema.tombstones, schema.todos, schema.state)
_MERGED = (schema.test_numbers, schema.accounts, schema.recovery_wraps)
"""They have rules of their own."""
_EVENTS = sa.select(schema.events.c.id)


def missing(database: Database, backup: Database) -> list[str]:
    """Such as '3 tests': what the one holds and the other does not."""
    counts = {
        table.name: len({*database.rows(ids)} - {*backup.rows(ids)})
        for table in (schema.patients, schema.tests, schema.models)
        for ids in [sa.select(table.c.id)]
    }
    return [Message(f"common.{name}", count=count) for name, count in counts.items() if count]


def known_elsewhere(database: Database, paths: Iterable[Path], keys: LabKeys) -> Restrictions:
    """Those of backups that know of events which the records do not, as on a replacement PC.

    A backup whose events are all in a fuller one is out of date, whatever the clock said.
    """
    sizes = {}
    for path in paths:
        with suppress(UserError), reading(path, keys) as rows:
            sizes[path] = rows.scalar(sa.select(sa.func.count()).select_from(schema.events)) or 0
    known, found = {row.id for row in database.rows(_EVENTS)}, Restrictions()
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        with suppress(UserError), reading(path, keys) as rows:
            own, ids = Restrictions.of(rows), set(rows.scalars(_EVENTS))
            found |= Restrictions(own.erased) if ids <= known else own
            known |= ids
    return found


def take_in(
    audit: Audit, source: Database, replacing: bool, remembered: Restrictions, progress: Progress
) -> None:
    """Add the source's records, or put them in place of those here. All of it, or nothing."""
    tables = [table for table in schema.metadata.sorted_tables if table not in _MERGED]
    filed = sa.select(schema.tests.c.id, schema.tests.c.patient_id)
    with source.reading() as rows, audit.acting() as act:
        execute = act.connection.execute
        restrictions = Restrictions.of(act.connection) | remembered | Restrictions.of(rows)
        before = {row.id: patient_of(row) for row in execute(schema.patients.select())}
        tests_before = execute(filed).all()
        for table in reversed(tables):
            if replacing and table not in _OUTLAST:
                execute(table.delete())
        copy_rows(rows, act.connection, tables, progress)
        numbers.merge(rows, act.connection)
        definition = definition_in(act.connection)
        action = Message("audit.restored" if replacing else "audit.copied_in")
        act.note(action, None, [Change(Message("audit.field.source"), "", source.name)])
        for row in execute(schema.patients.select()).all():
            if changed := changes_between(
                before.pop(row.id, now := patient_of(row)), now, definition
            ):
                act.note(action, row.id, changed)
        remaining = {row.id for row in execute(filed)}
        for test in (test for test in tests_before if test.id not in remaining):
            act.note(REMOVED, test.patient_id, test_id=test.id)
        forget(act, before)  # registered since the backup, and now beyond an erasure's reach
        restrictions.impose(act)
    with suppress(UserError):  # it stays due
        compact_if_due(audit.database)
