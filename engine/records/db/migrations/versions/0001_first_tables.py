"""Patients, tests, models and results."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "patients",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("study_code", sa.String(64), nullable=False),
        sa.Column("code_key", sa.String(191), nullable=False, unique=True),
        sa.Column("name", sa.String(200), nullable=False),
        sa.Column("search_key", sa.Text, nullable=False),
        sa.Column("sex", sa.String(16)),
        sa.Column("birth_date", sa.Date),
        sa.Column("registered_at", sa.String(32), nullable=False, index=True),
    )
    op.create_table(
        "tests",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column(
            "patient_id", sa.String(36), sa.ForeignKey("patients.id"), nullable=False, index=True
        ),
        sa.Column("started_at", sa.String(32), nullable=False),
        sa.Column("station", sa.String(255), nullable=False),
        sa.Column("origin", sa.String(16), nullable=False),
        sa.Column("profile", sa.JSON, nullable=False),
        sa.Column("interruption", sa.Text),
        sa.Column("readings", sa.LargeBinary(2**32 - 1), nullable=False),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.String(64), primary_key=True),
        sa.Column("card", sa.JSON, nullable=False),
        sa.Column("added_at", sa.String(32), nullable=False),
        sa.Column("in_use", sa.Boolean, nullable=False),
    )
    op.create_table(
        "results",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("test_id", sa.String(36), sa.ForeignKey("tests.id"), nullable=False, index=True),
        sa.Column("model_id", sa.String(64), sa.ForeignKey("models.id")),
        sa.Column("assessed_at", sa.String(32), nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("votes", sa.JSON),
        sa.Column("reason", sa.Text),
        sa.Column("seen_in_training", sa.Boolean, nullable=False),
    )
