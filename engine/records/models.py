"""The lab's models. Their files are in the database, for other stations and for backups."""

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.base.dates import now
from engine.base.origins import model_refusal
from engine.models.card import Card
from engine.records.audit import Audit
from engine.records.db import pieces, schema
from engine.records.db.schema import models
from engine.records.entries import Change, FiledModel
from engine.records.policies import MODEL, policy, set_policy
from engine.records.tombstones import Tombstones


class Models:
    def __init__(self, audit: Audit, demo: bool) -> None:
        self._audit, self._database, self._demo = audit, audit.database, demo

    def add(self, content: bytes, card: Card) -> str:
        """Returns its id. Adding a model again mends a damaged copy."""
        if reason := model_refusal(self._demo, card.origin):
            raise UserError(reason)
        model_id = pieces.digest(content)
        with self._audit.acting() as act:
            execute = act.connection.execute
            if not execute(models.select().where(models.c.id == model_id)).first():
                execute(
                    models.insert(), {"id": model_id, "card": card.to_dict(), "added_at": now()}
                )
                act.note(
                    Message("audit.model_added"),
                    None,
                    [Change(Message("audit.field.model"), "", card.name)],
                )
            execute(schema.pieces.delete().where(schema.pieces.c.owner_id == model_id))
            pieces.put(act.connection, model_id, content)
        return model_id

    def content(self, model_id: str) -> bytes:
        with self._database.reading() as connection:
            if content := pieces.get(connection, model_id, checksum=model_id):
                return content
        raise UserError(Message("records.model_damaged"))

    def in_use(self) -> str | None:
        with self._database.reading() as connection:
            return policy(connection, MODEL)

    def put_in_use(self, model_id: str | None) -> None:
        with self._audit.acting() as act:
            names = [
                (act.connection.scalar(sa.select(models.c.card).where(models.c.id == each)) or {})
                for each in (policy(act.connection, MODEL), model_id)
            ]
            set_policy(act, MODEL, model_id)
            change = Change(Message("audit.field.model"), *(card.get("name", "") for card in names))
            act.note(Message("audit.model_changed"), None, [change])

    def all(self) -> list[FiledModel]:
        """Newest first."""
        in_use = self.in_use()
        rows = self._database.rows(models.select().order_by(models.c.added_at.desc()))
        with self._database.reading() as connection:
            erased = Tombstones.of(connection).marks.keys()
        return [
            FiledModel(
                row.id,
                card := Card.from_dict(row.card),
                row.id == in_use,
                not erased.isdisjoint([row.id, *card.training_patients]),
            )
            for row in rows
        ]
