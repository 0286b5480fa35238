"""Stores accounts with their credentials, and merges those of two databases."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self

import sqlalchemy as sa

from engine.base.dates import now
from engine.base.text import fold
from engine.records.db.schema import LAST_SEAL, accounts, recovery_wraps, state
from engine.records.entries import Account, Role


@dataclass(frozen=True)
class Credentials:
    """An account, with what it takes to sign in."""

    account: Account
    wrapped: dict[str, Any] | None
    """The lab's key, wrapped by the password. A deactivated account has none."""
    temporary: bool = False
    """An administrator chose the password."""
    changed_at: str = ""

    @classmethod
    def from_row(cls, row: Any) -> Self:
        roles = frozenset(map(Role, row["roles"].split()))
        account = Account(row["name"], roles, row["wrapped"] is not None, row["id"])
        return cls(account, row["wrapped"], row["temporary"], row["changed_at"])

    def to_row(self) -> dict[str, Any]:
        """For the table and the key file alike."""
        account = self.account
        return {
            "id": account.id, "name": account.name, "roles": " ".join(sorted(account.roles)),
            "wrapped": self.wrapped, "temporary": self.temporary, "changed_at": self.changed_at,
        }  # fmt: skip

    def changed(self, **changes: Any) -> Self:
        """It is later than this one, even by a clock that is behind."""
        moments = [now()]
        if self.changed_at:
            just_after = datetime.fromisoformat(self.changed_at) + timedelta(microseconds=1)
            moments.append(just_after.isoformat(timespec="microseconds"))
        return replace(self, **changes, changed_at=max(moments))


def to_rows(among: Iterable[Credentials]) -> dict[str, Any]:
    return {each.account.id: each.to_row() for each in among}


def named(among: Iterable[Credentials], name: str) -> Credentials | None:
    return next((each for each in among if fold(each.account.name) == fold(name)), None)


def lab_key_id(among: Iterable[Credentials]) -> str | None:
    return next((each.wrapped["key_id"] for each in among if each.wrapped), None)


def stored(connection: sa.Connection) -> list[Credentials]:
    """By name. A backup or a server of an earlier release has none."""
    if not sa.inspect(connection).has_table(accounts.name):
        return []
    rows = connection.execute(accounts.select().order_by(accounts.c.name)).mappings()
    return list(map(Credentials.from_row, rows))


def with_id(connection: sa.Connection, account_id: str) -> Credentials | None:
    row = connection.execute(accounts.select().filter_by(id=account_id)).mappings().first()
    return Credentials.from_row(row) if row else None


def held(connection: sa.Connection) -> list[Credentials]:
    """All of them, safe from other stations until the transaction ends."""
    connection.execute(state.select().filter_by(name=LAST_SEAL).with_for_update())
    return list(
        map(
            Credentials.from_row, connection.execute(accounts.select().with_for_update()).mappings()
        )
    )


def put(connection: sa.Connection, credentials: Credentials) -> None:
    connection.execute(accounts.delete().filter_by(id=credentials.account.id))
    connection.execute(accounts.insert(), credentials.to_row())


def merge(connection: sa.Connection, incoming: Iterable[Credentials]) -> None:
    """Of each account the latest state stands. Another lab's accounts arrive deactivated.

    Where two have one name, the one that is here already keeps it, and the other stays out.
    """
    present = {each.account.id: each for each in held(connection)}
    for each in sorted(incoming, key=lambda each: each.changed_at, reverse=True):
        own = present.get(each.account.id)
        is_foreign = each.wrapped and lab_key_id([*present.values(), each]) != lab_key_id([each])
        if own and (is_foreign or own.changed_at >= each.changed_at):
            continue
        if own or not named(present.values(), each.account.name):
            present[each.account.id] = replace(each, wrapped=None) if is_foreign else each
            put(connection, present[each.account.id])


def recovery_wrap(connection: sa.Connection, key_id: str | None) -> dict[str, Any] | None:
    return connection.scalar(sa.select(recovery_wraps.c.wrapped).filter_by(key_id=key_id))


def put_recovery_wrap(connection: sa.Connection, wrapped: dict[str, Any]) -> None:
    connection.execute(recovery_wraps.delete().filter_by(key_id=wrapped["key_id"]))
    connection.execute(recovery_wraps.insert(), {"key_id": wrapped["key_id"], "wrapped": wrapped})


def seed(
    connection: sa.Connection, cached: Iterable[Credentials], recovery: dict[str, Any]
) -> None:
    """Gives a database that has no accounts those of this station."""
    if not held(connection):
        merge(connection, cached)
    if not recovery_wrap(connection, recovery["key_id"]):
        put_recovery_wrap(connection, recovery)
