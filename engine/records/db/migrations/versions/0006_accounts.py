"""Accounts, and the lab's key as the recovery key wraps it.

MySQL commits each change by itself, so what an interrupted run has done is skipped.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.mysql import LONGTEXT

revision = "0006"
down_revision = "0005"
_JSON = sa.JSON().with_variant(LONGTEXT(), "mysql")


def upgrade() -> None:
    tables: dict[str, list[sa.Column]] = {
        "accounts": [
            sa.Column("id", sa.String(36), primary_key=True),
            sa.Column("name", sa.String(100), nullable=False),
            sa.Column("roles", sa.String(64), nullable=False),
            sa.Column("wrapped", _JSON),
            sa.Column("temporary", sa.Boolean, nullable=False),
            sa.Column("changed_at", sa.String(32), nullable=False),
        ],
        "recovery_wraps": [
            sa.Column("key_id", sa.String(16), primary_key=True),
            sa.Column("wrapped", _JSON, nullable=False),
        ],
    }
    for name, columns in tables.items():
        op.create_table(
            name, *columns, if_not_exists=True,
            mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin",
        )  # fmt: skip
