"""Instrument revisions, control runs, and accepted comparisons."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _text(name: str, length: int, *keys: sa.ForeignKey, **options: bool) -> sa.Column[str]:
    return sa.Column(name, sa.String(length), *keys, nullable=False, **options)  # type: ignore[arg-type]


def _table(name: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(
        name, *parts, mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin"
    )


def upgrade() -> None:
    _table(
        "revisions",
        _text("id", 36, primary_key=True),
        _text("station", 255),
        _text("instrument", 100),
        sa.Column("number", sa.Integer, nullable=False),
        _text("began_at", 32),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("scales", sa.JSON, nullable=False),
    )
    _table(
        "control_runs",
        _text("id", 36, primary_key=True),
        _text("revision_id", 36, sa.ForeignKey("revisions.id"), index=True),
        _text("kind", 32),
        _text("started_at", 32),
        _text("operator", 200),
        sa.Column("figures", sa.JSON, nullable=False),
        sa.Column("flaws", sa.Text, nullable=False),
    )
    _table(
        "acceptances",
        _text("model_id", 64, sa.ForeignKey("models.id"), primary_key=True),
        _text("revision_id", 36, sa.ForeignKey("revisions.id"), primary_key=True),
    )
    op.add_column("tests", sa.Column("revision_id", sa.String(36)))
