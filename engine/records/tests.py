"""Tests with their readings and results: writing them, and reading them back."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.link.journal import Conditions, Ticket
from device.messages import Message, from_json
from device.recording import Origin, Recording
from engine.base.dates import now, to_the_minute
from engine.base.origins import storage_refusal
from engine.datasets.dataset import checksum
from engine.models.assessment import Assessment
from engine.models.card import Card
from engine.records.audit import Act, Audit
from engine.records.db import numbers, pieces
from engine.records.db.derived import derived_from, layout_title
from engine.records.db.schema import models, patients, results, revisions, test_numbers, tests
from engine.records.definition import Scope
from engine.records.definitions import check_unique
from engine.records.entries import PUT_ASIDE, Change, FiledTest, Result, Revision
from engine.records.instruments import revision_in
from engine.records.locked_set import test_sets
from engine.records.patient import Patient
from engine.records.patients import held, patient_of
from engine.records.policies import is_blinded
from engine.records.readings import pack_recording, unpack_recording
from engine.records.room_air import RoomAir

_HIDDEN = Assessment(reason=Message("records.blinded"))
_LOCKED = Assessment(reason=Message("records.locked"))


def _result(
    row: sa.Row[Any], cards: dict[str, Card], patient: Patient, test_set: str | None
) -> Result:
    card = cards.get(row.model_id)
    if test_set == PUT_ASIDE and row.result is not None:
        return Result(_LOCKED, row.model_id, card, blinded=True)
    if row.blinded and row.result is not None:
        return Result(_HIDDEN, row.model_id, card, blinded=True)
    seen = row.seen_in_training or bool(card and patient.id in card.training_patients)
    assessment = Assessment(row.result, row.score, row.votes, row.reason, seen and bool(row.result))
    return Result(assessment, row.model_id, card)


def add_result(act: Act, test_id: str, result: Result) -> None:
    act.connection.execute(
        results.insert(),
        asdict(result.assessment)
        | {"id": str(uuid.uuid4()), "test_id": test_id, "model_id": result.model_id}
        | {"assessed_at": now(), "blinded": is_blinded(act.connection)},
    )


def _moment(started_at: str | None) -> datetime | None:
    return datetime.fromisoformat(started_at) if started_at and "T" in started_at else None


def _day_alone(started_at: str | None) -> date | None:
    return date.fromisoformat(started_at) if started_at and "T" not in started_at else None


def _which(started_at: str | None) -> Change:
    moment = _moment(started_at)
    when = to_the_minute(moment) if moment else started_at
    return Change(Message("audit.field.test"), "", when or Message("records.undated"))


def _phases(profile: dict[str, Any]) -> str:
    return Message(
        "records.phases", baseline=profile["baseline_seconds"], sample=profile["sample_seconds"]
    )


def _setup(row: sa.Row[Any]) -> tuple[str, str]:
    seconds = [row.profile[f"{phase}_seconds"] for phase in ("baseline", "sample") if row.profile]
    return row.layout or "", " ".join(str(float(each)) for each in seconds)


def hold(act: Act, test: FiledTest) -> Change:
    """Keeps other stations off it until the act ends. Returns how an audit event names it."""
    held(act, test.patient.id)
    row = act.connection.execute(tests.select().filter_by(id=test.id).with_for_update()).first()
    if not row or (row.patient_id, row.voided or "") != (test.patient.id, test.voided):
        raise UserError(Message("records.test_changed"))
    return _which(row.started_at)


def update(act: Act, test_id: str, **values: object) -> None:
    act.connection.execute(tests.update().filter_by(id=test_id), values)


class Tests:
    def __init__(self, audit: Audit, demo: bool) -> None:
        self._audit, self._database, self._demo = audit, audit.database, demo
        self._cards: dict[str, Card] = {}

    def add(
        self,
        act: Act,
        ticket: Ticket,
        recording: Recording,
        result: Result,
        revision: Revision | None = None,
        import_id: str | None = None,
        stated_age: float | None = None,
    ) -> bool:
        """False for a test that is already filed, which stays as it is."""
        if reason := storage_refusal(self._demo, recording.origin):
            raise UserError(reason)
        patient = held(act, ticket.patient_id or "")
        if act.connection.scalar(sa.select(tests.c.id).where(tests.c.id == ticket.test_id)):
            return False
        readings = pack_recording(recording)
        test = {
            "id": ticket.test_id,
            "patient_id": patient.id,
            "started_at": ticket.started_at,
            "operator": ticket.operator,
            "station": ticket.station or act.station,
            "origin": recording.origin.value,
            "profile": recording.profile and recording.profile.to_dict(),
            "interruption": recording.interruption,
            "checksum": pieces.digest(readings),
            "revision_id": revision and revision.id,
            "import_id": import_id,
            "age": stated_age,
            "fields": ticket.fields or None,
            "note": ticket.note or None,
            **derived_from(recording),
        }
        act.connection.execute(tests.insert(), test | asdict(ticket.conditions))
        numbers.give(act.connection, ticket.test_id)
        pieces.put(act.connection, ticket.test_id, readings)
        add_result(act, ticket.test_id, result)
        action = Message("audit.test_filed" if recording.profile else "audit.recording_imported")
        act.note(action, patient.id, [_which(ticket.started_at)])
        return True

    def file(
        self,
        ticket: Ticket,
        recording: Recording,
        result: Result,
        revision: Revision | None = None,
        who: str = "",
    ) -> FiledTest:
        with self._audit.acting(who) as act:
            self.add(act, ticket, recording, result, revision)
        (test,) = self._where(tests.c.id == ticket.test_id)
        return test

    def of(self, patient: Patient) -> list[FiledTest]:
        """Newest first."""
        return self._where(tests.c.patient_id == patient.id)

    def with_id(self, test_id: str) -> FiledTest | None:
        return next(iter(self._where(tests.c.id == test_id)), None)

    def on_revisions(self, revision_ids: Collection[str]) -> list[FiledTest]:
        return self._where(tests.c.revision_id.in_(revision_ids))

    def all(self) -> list[FiledTest]:
        return self._where(sa.true())

    def _where(self, condition: sa.ColumnElement[bool]) -> list[FiledTest]:
        theirs = patients.select().where(
            patients.c.id.in_(sa.select(tests.c.patient_id).where(condition))
        )
        scored = (
            results.select().join(tests).where(condition).order_by(results.c.assessed_at.desc())
        )
        numbered = sa.select(tests, test_numbers.c.number).outerjoin(
            test_numbers, test_numbers.c.test_id == tests.c.id
        )
        by_test = defaultdict(list)
        with self._database.reading() as connection:
            rows = connection.execute(numbered.where(condition)).all()
            whose = {row.id: patient_of(row) for row in connection.execute(theirs)}
            sets, room_air = (
                test_sets(connection, sa.select(tests.c.patient_id).where(condition)),
                RoomAir(connection),
            )
            for row in connection.execute(scored):
                by_test[row.test_id].append(row)
            states = {row.id: revision_in(row) for row in connection.execute(revisions.select())}
            unread = {r.model_id for each in by_test.values() for r in each} - {None, *self._cards}
            for row in connection.execute(models.select().where(models.c.id.in_(unread))):
                self._cards[row.id] = Card.from_dict(row.card)
        return [
            FiledTest(
                row.id,
                whose[row.patient_id],
                _moment(row.started_at),
                Origin(row.origin),
                row.operator,
                row.station,
                row.profile["name"] if row.profile else "",
                Conditions(row.hours_fasting, row.hours_since_cigarette),
                tuple(from_json(row.findings)),
                row.voided or "",
                tuple(
                    _result(r, self._cards, whose[row.patient_id], sets.get(row.patient_id))
                    for r in by_test[row.id]
                ),
                states.get(row.revision_id),
                layout_title(row.layout),
                _phases(row.profile) if row.profile else "",
                _day_alone(row.started_at),
                row.age,
                row.number or 0,
                row.note or "",
                row.fields or {},
                (run := room_air.of(row.room_air_id, row.revision_id, _moment(row.started_at))),
                room_air.started_at.get(run or ""),
                setup=_setup(row),
                import_id=row.import_id,
                test_set=sets.get(row.patient_id, ""),
            )
            for row in sorted(rows, key=lambda row: (row.started_at or "", row.id), reverse=True)
        ]

    def recording(self, test_id: str) -> Recording:
        with self._database.reading() as connection:
            row = connection.execute(tests.select().where(tests.c.id == test_id)).first()
            if row is None:
                raise UserError(Message("records.test_gone"))
            content = pieces.get(connection, test_id, row.checksum)
        if content is None:
            raise UserError(Message("records.readings_damaged", when=_which(row.started_at).new))
        return unpack_recording(content, row.profile, row.origin, row.interruption)

    def check_unique(self, patient_id: str, values: Mapping[str, str], test_id: str = "") -> None:
        """A patient's failed test gives its values up, as the same bag may be measured again."""
        own = self._where(tests.c.patient_id == patient_id)
        failed = [test.id for test in own if test.findings or test.result.is_refusal]
        with self._database.reading() as connection:
            check_unique(connection, Scope.TEST, values, {test_id, *failed})

    def layouts(self) -> set[str]:
        rows = self._database.rows(sa.select(tests.c.layout).distinct())
        return {layout_title(row.layout) for row in rows if row.layout}

    def owner_of(self, recording: Recording) -> str | None:
        """The id of the patient under whom these readings are filed."""
        same = tests.c.fingerprint == checksum(recording.values)
        rows = self._database.rows(sa.select(tests.c.patient_id).where(same))
        return rows[0].patient_id if rows else None
