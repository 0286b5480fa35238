"""Markers of erased data, so that no restore or import brings it back."""

import hmac
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import sqlalchemy as sa

from engine.base.text import fold
from engine.records.actions import ERASED, is_action
from engine.records.db.schema import events, tombstones

PATIENT, TEST, CODE, READINGS = "patient", "test", "code", "readings"
"""Patients, tests and models are marked by their opaque ids, and the others by keyed hashes."""


def _keyed(salt: str, kind: str, text: str) -> str:
    return hmac.digest(salt.encode(), f"{kind} {fold(text)}".encode(), "sha256").hex()


@dataclass(frozen=True)
class Tombstones:
    marks: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each with its kind and salt."""

    @classmethod
    def of(cls, connection: sa.Connection) -> Self:
        """Of any revision. Before 0004, only the audit trail told of an erasure."""
        tables = sa.inspect(connection).get_table_names()
        marks: dict[str, tuple[str, str]] = {}
        if events.name in tables:
            query = sa.select(events.c.patient_id, events.c.test_id).where(is_action(ERASED))
            for ids in connection.execute(query):
                marks |= {i: (kind, "") for i, kind in zip(ids, (PATIENT, TEST), strict=True) if i}
        if tombstones.name in tables:
            marks |= {r.mark: (r.kind, r.salt) for r in connection.execute(tombstones.select())}
        return cls(marks)

    def __or__(self, other: Tombstones) -> Tombstones:
        return Tombstones(self.marks | other.marks)

    def ids(self, kind: str) -> set[str]:
        return {mark for mark, (own, _) in self.marks.items() if own == kind}

    @cached_property
    def _salts(self) -> list[str]:
        """One, unless several stations' records were merged."""
        return sorted({salt for _, salt in self.marks.values() if salt})

    def holds(self, kind: str, text: str) -> bool:
        """A study code, or the fingerprint of readings."""
        return any(_keyed(salt, kind, text) in self.marks for salt in self._salts)

    def marking(self, **texts: Iterable[str]) -> Tombstones:
        """With more of each kind."""
        salt, marks = next(iter(self._salts), None) or secrets.token_hex(16), dict(self.marks)
        for kind, each in texts.items():
            hashed = kind in (CODE, READINGS)
            marks |= {_keyed(salt, kind, t) if hashed else t: (kind, salt * hashed) for t in each}
        return Tombstones(marks)

    def store(self, connection: sa.Connection) -> None:
        stored = set(connection.scalars(sa.select(tombstones.c.mark)))
        rows = [
            {"mark": mark, "kind": kind, "salt": salt}
            for mark, (kind, salt) in self.marks.items()
            if mark not in stored
        ]
        if rows:
            connection.execute(tombstones.insert(), rows)
