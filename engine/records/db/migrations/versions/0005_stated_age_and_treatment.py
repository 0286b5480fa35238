"""Ages as a list states them, a patient's treatment, and imported tests' dates without a time.

MySQL commits each change by itself, so what an interrupted run has done is skipped.
"""

from datetime import datetime, time

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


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
    # An import used to store a date as its local noon.
    imported = "SELECT id, started_at FROM tests WHERE profile IS NULL AND LENGTH(started_at) > 10"
    for row in connection.execute(sa.text(imported)).all():
        if (moment := datetime.fromisoformat(row.started_at).astimezone()).time() == time(12):
            connection.execute(
                sa.text("UPDATE tests SET started_at = :day WHERE id = :id"),
                {"day": moment.date().isoformat(), "id": row.id},
            )
