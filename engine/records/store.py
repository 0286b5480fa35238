"""Every query on the records. Any thread may call these."""

import platform
import uuid
from dataclasses import asdict, fields, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.journal import Ticket
from device.profile import Profile
from device.recording import Origin, Recording
from engine.archive import Format
from engine.models.assessment import Assessment
from engine.models.card import Card
from engine.origins import model_refusal, storage_refusal
from engine.records.database import open_database, transaction
from engine.records.entries import (
    MAX_CODE_LENGTH,
    MAX_NAME_LENGTH,
    FiledModel,
    FiledTest,
    Patient,
    Sex,
)
from engine.records.schema import models, patients, results, tests
from engine.words import fold, tidy

READINGS = Format("recording", 1)
_OLDEST_BIRTH = date(1900, 1, 1)


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _patient(row: sa.Row[Any]) -> Patient:
    return Patient(row.study_code, row.name, row.sex and Sex(row.sex), row.birth_date, row.id)


class Records:
    def __init__(self, path: Path, demo: bool) -> None:
        self._engine = open_database(path)
        self._demo = demo

    def close(self) -> None:
        self._engine.dispose()

    def _rows(self, query: sa.Executable) -> list[sa.Row[Any]]:
        with transaction(self._engine) as connection:
            return list(connection.execute(query))

    def register(self, patient: Patient) -> Patient:
        patient = replace(patient, study_code=tidy(patient.study_code), name=tidy(patient.name))
        key = fold(patient.study_code)
        if not key or len(patient.study_code) > MAX_CODE_LENGTH:
            raise UserError(f"Enter a study code of 1 to {MAX_CODE_LENGTH} characters.")
        if len(patient.name) > MAX_NAME_LENGTH:
            raise UserError(f"A name can have at most {MAX_NAME_LENGTH} characters.")
        if patient.birth_date and not _OLDEST_BIRTH <= patient.birth_date <= date.today():
            raise UserError("The birth date must lie between 1900 and today.")
        row = {
            "code_key": key,
            "search_key": f"{key} {fold(patient.name)}",
            "registered_at": _now(),
        }
        with transaction(self._engine) as connection:
            try:
                connection.execute(patients.insert(), asdict(patient) | row)
            except sa.exc.IntegrityError as error:
                raise UserError(f"The study code {patient.study_code} is already taken.") from error
        return patient

    def find_patients(self, text: str = "", limit: int = 200) -> list[Patient]:
        """Those whose code or name holds every word: an exact code first, then the newest."""
        matches = [patients.c.search_key.contains(fold(w), autoescape=True) for w in text.split()]
        newest = patients.select().where(*matches).order_by(patients.c.registered_at.desc())
        exact = patients.select().where(patients.c.code_key == fold(text))
        found = map(_patient, self._rows(exact) + self._rows(newest.limit(limit)))
        return list(dict.fromkeys(found))

    def file_test(
        self, ticket: Ticket, recording: Recording, assessment: Assessment, model_id: str | None
    ) -> FiledTest:
        """In one transaction. A test that is already filed stays as it is."""
        if reason := storage_refusal(self._demo, recording.origin):
            raise UserError(reason)
        assert recording.profile and recording.time is not None and recording.phase is not None
        arrays = {"time": recording.time, "phase": recording.phase, "values": recording.values}
        test = {
            "id": ticket.test_id,
            "patient_id": ticket.patient_id,
            "started_at": ticket.started_at,
            "station": platform.node(),
            "origin": recording.origin,
            "profile": recording.profile.to_dict(),
            "interruption": recording.interruption,
            "readings": READINGS.pack({}, arrays),
        }
        result = {"id": str(uuid.uuid4()), "test_id": test["id"], "model_id": model_id}
        if not self._rows(sa.select(tests.c.id).where(tests.c.id == ticket.test_id)):
            with transaction(self._engine) as connection:
                connection.execute(tests.insert(), test)
                connection.execute(
                    results.insert(), result | asdict(assessment) | {"assessed_at": _now()}
                )
        return self._tests(tests.c.id == ticket.test_id)[0]

    def tests_of(self, patient: Patient) -> list[FiledTest]:
        """Newest first."""
        return self._tests(tests.c.patient_id == patient.id)

    def _tests(self, condition: sa.ColumnElement[bool]) -> list[FiledTest]:
        assessed = [results.c[field.name] for field in fields(Assessment)]
        query = (
            sa.select(*assessed, patients, results.c.test_id, models.c.card)
            .add_columns(tests.c.started_at, tests.c.origin)
            .select_from(tests.join(patients).join(results).outerjoin(models))
            .where(condition)
            .order_by(tests.c.started_at.desc())
        )
        return [
            FiledTest(
                row.test_id,
                _patient(row),
                datetime.fromisoformat(row.started_at),
                Origin(row.origin),
                Assessment(*row[: len(assessed)]),
                row.card and Card.from_dict(row.card),
            )
            for row in self._rows(query)
        ]

    def recording(self, test_id: str) -> Recording:
        (row,) = self._rows(tests.select().where(tests.c.id == test_id))
        arrays = READINGS.unpack(row.readings, "This test's recording")[1]
        profile = Profile.from_dict(row.profile)
        return Recording(
            profile.sensors, arrays["values"], arrays["time"], arrays["phase"],
            Origin(row.origin), profile, row.interruption,
        )  # fmt: skip

    def add_model(self, model_id: str, card: Card) -> None:
        if reason := model_refusal(self._demo, card.origin):
            raise UserError(reason)
        if not self._rows(sa.select(models.c.id).where(models.c.id == model_id)):
            row = {"id": model_id, "card": card.to_dict(), "added_at": _now(), "in_use": False}
            with transaction(self._engine) as connection:
                connection.execute(models.insert(), row)

    def put_in_use(self, model_id: str | None) -> None:
        with transaction(self._engine) as connection:
            connection.execute(models.update().values(in_use=models.c.id == (model_id or "")))

    def models(self) -> list[FiledModel]:
        """Newest first."""
        rows = self._rows(models.select().order_by(models.c.added_at.desc()))
        return [FiledModel(row.id, Card.from_dict(row.card), row.in_use) for row in rows]
