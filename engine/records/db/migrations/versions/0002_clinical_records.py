"""Clinical particulars, conditions, the audit trail, and readings in pieces.

Revision 0001 never ran on MySQL, so this one meets SQLite alone. Search keys, findings and
fingerprints are left empty, for `engine.records.db.derived` to fill in.
"""

import hashlib

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"
_PIECE_BYTES = 2**18


def _text(name: str, length: int | None = None, primary_key: bool = False) -> sa.Column[str]:
    kind = sa.String(length) if length else sa.Text()
    return sa.Column(name, kind, nullable=False, primary_key=primary_key, server_default="")


def _place() -> sa.Column[int]:
    return sa.Column("place", sa.Integer, primary_key=True, autoincrement=False)


def upgrade() -> None:
    _patients()
    _tests()
    op.add_column("results", sa.Column("blinded", sa.Boolean, nullable=False, server_default="0"))
    op.create_table("policies", _text("name", 32, primary_key=True), _text("value", 64))
    op.execute("INSERT INTO policies SELECT 'model', id FROM models WHERE in_use")
    with op.batch_alter_table("models") as models:
        models.drop_column("in_use")
    op.create_table(
        "events",
        _text("id", 36, primary_key=True),
        _text("at", 32),
        _text("who", 255),
        _text("station", 255),
        _text("action", 64),
        sa.Column("patient_id", sa.String(36)),
        sa.Column("other_patient_id", sa.String(36)),
        sa.Column("test_id", sa.String(36)),
    )
    for column in ("at", "action", "patient_id", "other_patient_id", "test_id"):
        op.create_index(f"ix_events_{column}", "events", [column])
    op.create_table(
        "changes",
        sa.Column("event_id", sa.String(36), sa.ForeignKey("events.id"), primary_key=True),
        _place(),
        _text("what", 64),
        _text("old"),
        _text("new"),
    )


def _patients() -> None:
    with op.batch_alter_table("patients") as patients:
        for name in ("consent", "smoking"):
            patients.add_column(sa.Column(name, sa.String(16)))
        for name in ("diagnosis_date", "treatment_start"):
            patients.add_column(sa.Column(name, sa.Date))
        for name in ("lung_disease", "diagnosis", "diagnosis_source", "histology", "stage"):
            patients.add_column(_text(name, 200))
        for name in ("comorbidities", "notes"):
            patients.add_column(_text(name))
        for name in ("code_likeness", "name_likeness"):
            patients.add_column(_text(name, 191))
            patients.create_index(f"ix_patients_{name}", [name])
        patients.add_column(sa.Column("pack_years", sa.Double))
        patients.alter_column("search_key", type_=sa.String(400))
        patients.drop_index("ix_patients_registered_at")
        patients.create_index(
            "ix_patients_search", ["registered_at", "search_key", "diagnosis", "consent", "id"]
        )


def _tests() -> None:
    pieces = op.create_table(
        "pieces",
        _text("owner_id", 64, primary_key=True),
        _place(),
        sa.Column("content", sa.LargeBinary(2**24 - 1), nullable=False),
    )
    op.add_column("tests", _text("checksum", 64))
    op.add_column("tests", _text("fingerprint", 32))
    op.add_column("tests", sa.Column("findings", sa.JSON, nullable=False, server_default="[]"))
    connection = op.get_bind()
    for test_id in connection.scalars(sa.text("SELECT id FROM tests")).all():
        key = {"id": test_id}
        test = connection.execute(sa.text("SELECT * FROM tests WHERE id = :id"), key).one()
        for place, start in enumerate(range(0, len(test.readings), _PIECE_BYTES)):
            content = test.readings[start : start + _PIECE_BYTES]
            connection.execute(
                pieces.insert().values(owner_id=test_id, place=place, content=content)
            )
        connection.execute(
            sa.text("UPDATE tests SET checksum = :checksum WHERE id = :id"),
            key | {"checksum": hashlib.sha256(test.readings).hexdigest()},
        )
    with op.batch_alter_table("tests") as tests:
        tests.drop_column("readings")
        tests.alter_column("started_at", nullable=True)
        tests.alter_column("profile", nullable=True)
        tests.add_column(_text("operator", 200))
        tests.add_column(sa.Column("hours_fasting", sa.Double))
        tests.add_column(sa.Column("hours_since_cigarette", sa.Double))
        tests.add_column(sa.Column("voided", sa.Text))
        tests.create_index("ix_tests_fingerprint", ["fingerprint"])
