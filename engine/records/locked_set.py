"""Which patients are in the locked test set, which were in an opened one, and which were used.

Marks are only ever added. So a restore or a merger takes their union, and undoes none.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.records.audit import Act
from engine.records.db.schema import LAST_SEAL, set_marks, state
from engine.records.entries import PUT_ASIDE

USED = "used"
"""Beside it and PUT_ASIDE, a mark is the moment at which the patient's test set was opened."""


def test_sets(connection: sa.Connection, among: sa.Select[Any] | None = None) -> dict[str, str]:
    """By patient: PUT_ASIDE while locked, and then the moment of opening, which sorts before."""
    query = sa.select(set_marks.c.patient_id, sa.func.min(set_marks.c.mark))
    query = query if among is None else query.where(set_marks.c.patient_id.in_(among))
    rows = connection.execute(query.where(set_marks.c.mark != USED).group_by("patient_id"))
    return dict(rows.all())


@dataclass(frozen=True)
class SetMarks:
    marks: frozenset[tuple[str, str]] = frozenset()
    """Each a patient's opaque id and a mark."""

    @classmethod
    def of(cls, connection: sa.Connection) -> Self:
        """Of any revision."""
        if not sa.inspect(connection).has_table(set_marks.name):
            return cls()
        return cls(frozenset(map(tuple, connection.execute(set_marks.select()))))

    @classmethod
    def held(cls, act: Act) -> Self:
        """Safe from other stations until the act ends."""
        act.connection.execute(state.select().filter_by(name=LAST_SEAL).with_for_update())
        return cls.of(act.connection)

    def __or__(self, other: SetMarks) -> SetMarks:
        return SetMarks(self.marks | other.marks)

    def with_mark(self, mark: str) -> set[str]:
        return {patient_id for patient_id, own in self.marks if own == mark}

    @cached_property
    def opened(self) -> dict[str, set[str]]:
        """The patients of each opened test set, by the moment of opening, oldest first."""
        sets = defaultdict(set)
        for patient_id, mark in self.marks:
            if mark not in (USED, PUT_ASIDE):
                sets[mark].add(patient_id)
        return dict(sorted(sets.items()))

    @cached_property
    def locked(self) -> set[str]:
        return self.with_mark(PUT_ASIDE).difference(*self.opened.values())

    @cached_property
    def used(self) -> set[str]:
        return self.with_mark(USED).union(*self.opened.values())

    def store(self, act: Act) -> None:
        if new := self.marks - SetMarks.of(act.connection).marks:
            rows = [{"patient_id": patient_id, "mark": mark} for patient_id, mark in new]
            act.connection.execute(set_marks.insert(), rows)


def add_mark(act: Act, patient_ids: Iterable[str], mark: str) -> None:
    SetMarks(frozenset((patient_id, mark) for patient_id in patient_ids)).store(act)


def refuse_locked(act: Act, patient_ids: Iterable[str]) -> None:
    if locked := SetMarks.held(act).locked.intersection(patient_ids):
        raise UserError(Message("lab.locked.refused", count=len(locked)))
