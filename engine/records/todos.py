"""The to-do list: tasks for a person, such as deleting an erased patient's exported files."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from device.messages import Message
from engine.base.dates import now
from engine.records.audit import Act, Audit
from engine.records.db import pieces
from engine.records.db.schema import todos
from engine.records.entries import Todo


def _identity(value: object) -> object:
    """A message's code and arguments without its words, which the language would change."""
    if isinstance(value, Message):
        return value.code, [(name, _identity(a)) for name, a in sorted(value.arguments.items())]
    return list(map(_identity, value)) if isinstance(value, list) else value


def add(act: Act, texts: Iterable[str], occasion: str = "") -> None:
    """Once for each occasion, even if it is found again after it was done."""
    for text in texts:
        # Releases up to 0.2.1 knew a to-do by its words.
        keys = [pieces.digest(f"{occasion} {each}".encode()) for each in (_identity(text), text)]
        if not act.connection.scalar(sa.select(todos.c.id).where(todos.c.id.in_(keys))):
            row = {"id": keys[0], "added_at": now(), "text": text, "done": False}
            act.connection.execute(todos.insert(), row)


def mark_done(act: Act, todo_id: str) -> None:
    act.connection.execute(todos.update().filter_by(id=todo_id).values(done=True))


class Todos:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit

    def open(self) -> list[Todo]:
        query = todos.select().where(~todos.c.done).order_by(todos.c.added_at)
        return [
            Todo(row.id, row.added_at[:10], row.text) for row in self._audit.database.rows(query)
        ]

    def add(self, texts: Sequence[str], occasion: str = "") -> None:
        if texts:
            with self._audit.acting() as act:
                add(act, texts, occasion)
