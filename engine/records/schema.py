"""The tables as the newest migration leaves them. Moments are ISO 8601 text in UTC."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _id(length: int = 36) -> sa.Column[str]:
    return sa.Column("id", sa.String(length), primary_key=True)


def _text(name: str, length: int, **options: bool) -> sa.Column[str]:
    return sa.Column(name, sa.String(length), nullable=False, **options)  # type: ignore[arg-type]


patients = sa.Table(
    "patients",
    metadata,
    _id(),
    _text("study_code", 64),
    _text("code_key", 191, unique=True),
    _text("name", 200),
    sa.Column("search_key", sa.Text, nullable=False),
    sa.Column("sex", sa.String(16)),
    sa.Column("birth_date", sa.Date),
    _text("registered_at", 32, index=True),
)

tests = sa.Table(
    "tests",
    metadata,
    _id(),
    sa.Column("patient_id", sa.ForeignKey("patients.id"), nullable=False, index=True),
    _text("started_at", 32),
    _text("station", 255),
    _text("origin", 16),
    sa.Column("profile", sa.JSON, nullable=False),
    sa.Column("interruption", sa.Text),
    sa.Column("readings", sa.LargeBinary(2**32 - 1), nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    _id(64),
    sa.Column("card", sa.JSON, nullable=False),
    _text("added_at", 32),
    sa.Column("in_use", sa.Boolean, nullable=False),
)

# What a model made of a test. A reference diagnosis is never kept here, nor derived from here.
results = sa.Table(
    "results",
    metadata,
    _id(),
    sa.Column("test_id", sa.ForeignKey("tests.id"), nullable=False, index=True),
    sa.Column("model_id", sa.ForeignKey("models.id")),
    _text("assessed_at", 32),
    sa.Column("result", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("votes", sa.JSON),
    sa.Column("reason", sa.Text),
    sa.Column("seen_in_training", sa.Boolean, nullable=False),
)
