"""Tests' short numbers. Their rows outlast erasures and restores, so none is given twice."""

import sqlalchemy as sa

from engine.records.db.schema import test_numbers


def give(connection: sa.Connection, test_id: str) -> None:
    """A test that a restore removed, and that is filed again, keeps its own."""
    if not connection.execute(test_numbers.select().filter_by(test_id=test_id)).first():
        connection.execute(test_numbers.insert(), {"test_id": test_id})


def merge(source: sa.Connection, target: sa.Connection) -> None:
    """The source's tests keep their numbers where these are free, and else get the next."""
    ours = {row.test_id: row.number for row in target.execute(test_numbers.select())}
    theirs = source.execute(test_numbers.select().order_by(test_numbers.c.number))
    new, taken = [row for row in theirs if row.test_id not in ours], set(ours.values())
    kept = [row._asdict() for row in new if row.number not in taken]
    renumbered = [{"test_id": row.test_id} for row in new if row.number in taken]
    for rows in filter(None, [kept, renumbered]):
        target.execute(test_numbers.insert(), rows)
