"""The lab's models. Their files are in the database, for other stations and for backups."""

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from engine.base.dates import now
from engine.models.card import Card
from engine.records.audit import Act
from engine.records.db import pieces, schema
from engine.records.db.database import Database
from engine.records.db.schema import models
from engine.records.entries import FiledModel
from engine.records.policies import MODEL, policy
from engine.records.tombstones import Tombstones


def put(act: Act, content: bytes, card: Card) -> tuple[str, bool]:
    """Returns its id, and whether it is new. A known model's file is written anew."""
    execute, model_id = act.connection.execute, pieces.digest(content)
    if is_new := not execute(models.select().filter_by(id=model_id)).first():
        execute(models.insert(), {"id": model_id, "card": card.to_dict(), "added_at": now()})
    execute(schema.pieces.delete().where(schema.pieces.c.owner_id == model_id))
    pieces.put(act.connection, model_id, content)
    return model_id, is_new


def name_of(act: Act, model_id: str | None) -> str:
    card = act.connection.scalar(sa.select(models.c.card).filter_by(id=model_id))
    return card["name"] if card else ""


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database

    def content(self, model_id: str) -> bytes:
        with self._database.reading() as connection:
            if content := pieces.get(connection, model_id, checksum=model_id):
                return content
        raise UserError(Message("records.model_damaged"))

    def in_use(self) -> str | None:
        with self._database.reading() as connection:
            return policy(connection, MODEL)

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
