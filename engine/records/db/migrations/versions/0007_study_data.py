"""The study's own fields, and the particulars of consent and tests.

MySQL commits each change by itself, so what an interrupted run has done is skipped.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.mysql import LONGTEXT

revision = "0007"
down_revision = "0006"
_JSON = sa.JSON().with_variant(LONGTEXT(), "mysql")


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.String(200), nullable=False, server_default="")


def _table(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name, *columns, if_not_exists=True,
        mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin",
    )  # fmt: skip


def upgrade() -> None:
    found = sa.inspect(op.get_bind())
    for table, column in (
        ("patients", sa.Column("consent_date", sa.Date)),
        ("patients", _text("consent_form")),
        ("patients", _text("consent_taken_by")),
        ("patients", sa.Column("withdrawal_date", sa.Date)),
        ("patients", _text("withdrawal_reason")),
        ("patients", sa.Column("fields", _JSON)),
        ("tests", sa.Column("fields", _JSON)),
        ("tests", sa.Column("note", sa.Text)),
        ("tests", sa.Column("room_air_id", sa.String(36))),
        ("control_runs", sa.Column("profile", _JSON)),
        ("control_runs", sa.Column("origin", sa.String(16))),
        ("control_runs", sa.Column("checksum", sa.String(64))),
    ):
        if column.name not in {each["name"] for each in found.get_columns(table)}:
            op.add_column(table, column)
    _table(
        "study",
        sa.Column("name", sa.String(32), primary_key=True),
        sa.Column("value", _JSON, nullable=False),
    )
    _table(
        "study_fields",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("definition", _JSON, nullable=False),
    )
    _table(
        "test_numbers",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("test_id", sa.String(36), nullable=False, unique=True),
    )
    connection = op.get_bind()
    if not connection.scalar(sa.text("SELECT COUNT(*) FROM test_numbers")):
        ids = connection.scalars(sa.text("SELECT id FROM tests ORDER BY started_at, id"))
        if rows := [{"number": n, "id": id_} for n, id_ in enumerate(ids, 1)]:
            connection.execute(sa.text("INSERT INTO test_numbers VALUES (:number, :id)"), rows)
