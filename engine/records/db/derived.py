"""Columns computed from others. Migrations leave them empty, as their code must never change."""

import hashlib
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message, listed, to_json
from device.profile import Phase
from device.recording import Recording
from engine.base.text import fold
from engine.datasets.dataset import checksum
from engine.records.db import pieces
from engine.records.db.database import Database
from engine.records.db.keys import keys_of
from engine.records.db.schema import STATES, patients, state, tests
from engine.records.readings import unpack_recording
from engine.signals.quality import inspect


def _layout_key(recording: Recording) -> str:
    """What recordings must share to be studied together, as it is stored: in no language."""
    names = sorted(map(fold, recording.sensor_names))
    code = hashlib.sha256(repr(names).encode()).hexdigest()[:6]
    baseline = int(recording.duration(Phase.BASELINE) > 0)
    return "\t".join(map(str, [code, baseline, len(names), *(name[:32] for name in names[:3])]))


def layout_title(key: str | None) -> str:
    """Empty for a test whose readings are damaged."""
    if not key:
        return ""
    code, baseline, size, *first = key.upper().split("\t")
    count, code = int(size), code.lower()
    names = listed(first + [""] * (count - len(first)), 3)  # the others are only counted
    if int(baseline):
        return Message("records.layout", count=count, names=names, code=code)
    return Message("records.layout_without_baseline", count=count, names=names, code=code)


def layout_of(recording: Recording) -> str:
    return layout_title(_layout_key(recording))


def derived_from(recording: Recording) -> dict[str, Any]:
    return {
        "findings": to_json([finding.message for finding in inspect(recording)]),
        "fingerprint": checksum(recording.values),
        "layout": _layout_key(recording),
    }


def _of_test(connection: sa.Connection, row: sa.Row[Any]) -> dict[str, Any]:
    try:
        content = pieces.get(connection, row.id, row.checksum) or b""
        recording = unpack_recording(content, row.profile, row.origin, row.interruption)
    except UserError as error:  # one damaged test must not lock the lab out of the rest
        return {"layout": ""} | ({} if row.fingerprint else {"findings": [to_json(str(error))]})
    return {"layout": _layout_key(recording)} if row.fingerprint else derived_from(recording)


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
