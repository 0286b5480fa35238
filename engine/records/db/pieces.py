"""Stores blobs in pieces, so that no packet passes even an old server's limit of 1 MB."""

import hashlib

import sqlalchemy as sa

from engine.records.db.schema import pieces

_PIECE_BYTES = 2**18


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put(connection: sa.Connection, owner_id: str, content: bytes) -> None:
    for place, start in enumerate(range(0, len(content), _PIECE_BYTES)):
        piece = content[start : start + _PIECE_BYTES]
        connection.execute(
            pieces.insert(), {"owner_id": owner_id, "place": place, "content": piece}
        )


def get(connection: sa.Connection, owner_id: str, checksum: str) -> bytes | None:
    """None if it is absent or damaged."""
    query = sa.select(pieces.c.content).where(pieces.c.owner_id == owner_id)
    content = b"".join(connection.scalars(query.order_by(pieces.c.place)))
    return content if digest(content) == checksum else None
