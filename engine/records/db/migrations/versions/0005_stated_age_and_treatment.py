"""Stated ages, treatments, imported tests' dates alone, room for messages, the trail's indexes.

MySQL commits each change by itself, so what an interrupted run has done is skipped.
"""

from datetime import datetime, time

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.mysql import MEDIUMTEXT

revision = "0005"
down_revision = "0004"
_MESSAGES = (
    ("tests", "interruption", True), ("results", "reason", True), ("revisions", "reason", False),
    ("control_runs", "flaws", False), ("todos", "text", False),
)  # fmt: skip


def upgrade() -> None:
    connection = op.get_bind()
    found = sa.inspect(connection)
    for table, column in (
        ("patients", sa.Column("age", sa.Double)),
        ("patients", sa.Column("treatment", sa.String(200), nullable=False, server_default="")),
        ("tests", sa.Column("age", sa.Double)),
    ):
        if column.name not in {each["name"] for each in found.get_columns(table)}:
            op.add_column(table, column)
    for table, name, nullable in _MESSAGES if connection.dialect.name == "mysql" else ():
        op.alter_column(table, name, type_=MEDIUMTEXT, existing_nullable=nullable)
    indexes = {index["name"] for index in found.get_indexes("events")}
    for name in ("action", "who"):
        if f"ix_events_{name}_at" not in indexes:
            op.create_index(f"ix_events_{name}_at", "events", [name, "at"])
    if "ix_events_action" in indexes:
        op.drop_index("ix_events_action", "events")
    op.execute("UPDATE tests SET layout = NULL")  # it was English, and is derived anew
    # An import used to store a date as its local noon.
    imported = "SELECT id, started_at FROM tests WHERE profile IS NULL AND LENGTH(started_at) > 10"
    for row in connection.execute(sa.text(imported)).all():
        if (moment := datetime.fromisoformat(row.started_at).astimezone()).time() == time(12):
            connection.execute(
                sa.text("UPDATE tests SET started_at = :day WHERE id = :id"),
                {"day": moment.date().isoformat(), "id": row.id},
            )
