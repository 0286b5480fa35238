"""Runs of room air, and the breaths that each goes with."""

from collections import defaultdict
from datetime import date, datetime

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.records.db import pieces
from engine.records.db.schema import control_runs
from engine.records.entries import Control
from engine.records.readings import unpack_recording


class RoomAir:
    """The sound runs. A test stores the id of one, or no text for none, or None for the nearest."""

    def __init__(self, connection: sa.Connection) -> None:
        columns = control_runs.c.id, control_runs.c.revision_id, control_runs.c.started_at
        sound = sa.select(*columns).filter_by(kind=Control.ROOM_AIR.value, flaws="")
        self.started_at: dict[str, datetime] = {}
        self._by_day = defaultdict[tuple[str | None, date], list[str]](list)
        for row in connection.execute(sound.order_by(control_runs.c.started_at)):
            self.started_at[row.id] = at = datetime.fromisoformat(row.started_at)
            self._by_day[row.revision_id, at.astimezone().date()].append(row.id)

    def of(self, stored: str | None, revision_id: str | None, at: datetime | None) -> str | None:
        if stored is not None or not at:
            return stored or None
        that_day = self._by_day.get((revision_id, at.astimezone().date()), [])
        return min(that_day, key=lambda run: abs(self.started_at[run] - at), default=None)


def recording_of(connection: sa.Connection, run_id: str) -> Recording:
    row = connection.execute(control_runs.select().filter_by(id=run_id)).first()
    if not (row and (content := pieces.get(connection, run_id, row.checksum))):
        raise UserError(Message("records.room_air_unreadable"))
    return unpack_recording(content, row.profile, row.origin, None)
