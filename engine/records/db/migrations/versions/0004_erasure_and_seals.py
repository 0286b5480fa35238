"""Tombstones, to-dos, the audit trail's seals, imports, and JSON as plain text on a server.

MySQL commits each change by itself, so what an interrupted run has done is skipped.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.mysql import LONGTEXT

revision = "0004"
down_revision = "0003"
_COLUMNS = {
    "patients": {"import_id": 36},
    "tests": {"import_id": 36, "layout": 191},
    "events": {"previous": 64, "digest": 64, "seal": 64},
    "changes": {"salt": 32},
}
_JSON = (
    ("tests", "profile", True), ("tests", "findings", False), ("models", "card", False),
    ("results", "votes", True), ("revisions", "scales", False), ("control_runs", "figures", False),
)  # fmt: skip


def _text(name: str, length: int, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.String(length), nullable=False, primary_key=primary_key)


def _table(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name, *columns, if_not_exists=True,
        mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin",
    )  # fmt: skip


def upgrade() -> None:
    found = sa.inspect(op.get_bind())
    for table, columns in _COLUMNS.items():
        present = {each["name"] for each in (*found.get_columns(table), *found.get_indexes(table))}
        for name, length in columns.items():
            if name not in present:
                op.add_column(table, sa.Column(name, sa.String(length)))
            if table in ("patients", "tests") and f"ix_{table}_{name}" not in present:
                op.create_index(f"ix_{table}_{name}", table, [name])
    _table("tombstones", _text("mark", 64, True), _text("kind", 16), _text("salt", 32))
    _table(
        "todos",
        _text("id", 64, True),
        _text("added_at", 32),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("done", sa.Boolean, nullable=False),
    )
    _table("state", _text("name", 32, True), _text("value", 64))
    for table, name, nullable in _JSON if op.get_bind().dialect.name == "mysql" else ():
        op.alter_column(table, name, type_=LONGTEXT, existing_nullable=nullable)
