"""What is left for a person to do, such as deleting an erased patient's exported files."""

from collections.abc import Iterable

import sqlalchemy as sa

from engine.base.dates import now
from engine.records.audit import Act, Audit
from engine.records.db import pieces
from engine.records.db.schema import todos
from engine.records.entries import Change, Todo


def add(act: Act, texts: Iterable[str], occasion: str = "") -> None:
    """Once for each occasion, even if it is found again after it was done."""
    for text in texts:
        key = pieces.digest(f"{occasion} {text}".encode())
        if not act.connection.scalar(sa.select(todos.c.id).filter_by(id=key)):
            row = {"id": key, "added_at": now(), "text": text, "done": False}
            act.connection.execute(todos.insert(), row)


class Todos:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit

    def open(self) -> list[Todo]:
        query = todos.select().where(~todos.c.done).order_by(todos.c.added_at)
        return [
            Todo(row.id, row.added_at[:10], row.text) for row in self._audit.database.rows(query)
        ]

    def add(self, texts: list[str], occasion: str = "") -> None:
        if texts:
            with self._audit.acting() as act:
                add(act, texts, occasion)

    def tick_off(self, todo: Todo) -> None:
        with self._audit.acting() as act:
            act.connection.execute(todos.update().filter_by(id=todo.id).values(done=True))
            act.note("Ticked off a to-do", None, [Change("To do", todo.text, "done")])
