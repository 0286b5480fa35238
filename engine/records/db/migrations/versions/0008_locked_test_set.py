"""The marks of patients who were used, put aside in the locked test set, or opened."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "set_marks",
        sa.Column("patient_id", sa.String(36), primary_key=True),
        sa.Column("mark", sa.String(32), primary_key=True),
        if_not_exists=True,
        mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin",
    )  # fmt: skip
