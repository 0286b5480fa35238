"""Columns that follow from others. Migrations leave them empty, as their code must never change."""

import hashlib
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.messages import listed
from device.profile import Phase
from device.recording import Recording
from engine.base.text import counted, fold
from engine.datasets.dataset import checksum
from engine.records.db import pieces
from engine.records.db.database import Database
from engine.records.db.keys import keys_of
from engine.records.db.schema import STATES, patients, state, tests
from engine.records.readings import unpack_recording
from engine.signals.quality import inspect


def layout_of(recording: Recording) -> str:
    """In words, what recordings must share to be studied together."""
    names = sorted(map(fold, recording.sensor_names))
    code = hashlib.sha256(repr(names).encode()).hexdigest()[:6]
    baseline = "" if recording.duration(Phase.BASELINE) else ", no baseline"
    return f"{counted(len(names), 'sensor')} ({listed(names, 3)[:100].upper()}; #{code}){baseline}"


def derived_from(recording: Recording) -> dict[str, Any]:
    return {
        "findings": [finding.message for finding in inspect(recording)],
        "fingerprint": checksum(recording.values),
        "layout": layout_of(recording),
    }


def _of_test(connection: sa.Connection, row: sa.Row[Any]) -> dict[str, Any]:
    try:
        content = pieces.get(connection, row.id, row.checksum) or b""
        recording = unpack_recording(content, row.profile, row.origin, row.interruption)
    except UserError as error:  # one damaged test must not lock the lab out of the rest
        return {"layout": ""} | ({} if row.fingerprint else {"findings": [str(error)]})
    return {"layout": layout_of(recording)} if row.fingerprint else derived_from(recording)


def fill_in(database: Database) -> None:
    unkeyed = patients.select().where(patients.c.code_likeness == "")
    with database.reading() as connection:
        keys = {row.id: keys_of(row.study_code, row.name) for row in connection.execute(unkeyed)}
        keys = {key: values for key, values in keys.items() if values["code_likeness"]}
        blank = connection.execute(tests.select().where(tests.c.layout.is_(None))).all()
        updates = [(tests, row.id, _of_test(connection, row)) for row in blank]
        lacking = set(STATES) - set(connection.scalars(sa.select(state.c.name)))
    if keys or updates or lacking:
        with database.migrating() as connection:
            for table, key, values in (*updates, *((patients, *each) for each in keys.items())):
                connection.execute(table.update().where(table.c.id == key).values(values))
            for name in set(STATES) - set(connection.scalars(sa.select(state.c.name))):
                connection.execute(state.insert().values(name=name, value=""))
