"""Settings that all stations share: the model in use, and blinded mode."""

import sqlalchemy as sa

from engine.records.audit import Act
from engine.records.db.schema import policies, results, tests

MODEL, BLINDED = "model", "blinded"


def policy(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(sa.select(policies.c.value).where(policies.c.name == name))


def set_policy(act: Act, name: str, value: str | None) -> None:
    act.connection.execute(policies.delete().where(policies.c.name == name))
    if value:
        act.connection.execute(policies.insert(), {"name": name, "value": value})


def is_blinded(connection: sa.Connection) -> bool:
    return policy(connection, BLINDED) is not None


def set_blinded(act: Act, blinded: bool, **which: str) -> None:
    """The results of the tests that have these values, or of all."""
    chosen = results.c.test_id.in_(sa.select(tests.c.id).filter_by(**which))
    act.connection.execute(results.update().where(chosen).values(blinded=blinded))


def blinded_patients(act: Act) -> list[str]:
    hidden = sa.select(tests.c.patient_id).join(results).where(results.c.blinded)
    return list(act.connection.scalars(hidden.distinct()))
