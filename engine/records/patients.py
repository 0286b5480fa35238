"""Stores, finds and edits patients."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message, listed
from engine.base.dates import now
from engine.base.text import fold
from engine.records.audit import Act
from engine.records.db.database import Database
from engine.records.db.keys import keys_of, plain
from engine.records.db.schema import patients, tests
from engine.records.definition import Field, StudyDefinition
from engine.records.definitions import definition_in, values_of
from engine.records.entries import MOST_LISTED, Change, Conflict, Filter, Order
from engine.records.patient import PARTICULARS, Consent, Patient, Sex, Smoking, as_text, in_words

_FILTERS: dict[Filter, Any] = {
    Filter.ALL: sa.true(),
    Filter.UNDIAGNOSED: patients.c.diagnosis == "",
    Filter.DIAGNOSED: patients.c.diagnosis != "",
    Filter.NO_CONSENT: patients.c.consent.is_distinct_from(Consent.GIVEN.value),
    Filter.UNTESTED: ~sa.exists().where(tests.c.patient_id == patients.c.id),
}
_ORDERS: dict[Order, Sequence[Any]] = {
    Order.NEWEST: [patients.c.registered_at.desc()],
    Order.CODE: [sa.func.length(patients.c.code_key), patients.c.code_key],  # P2 before P10
    Order.NAME: [patients.c.name == "", sa.func.lower(patients.c.name)],
    Order.DIAGNOSIS: [patients.c.diagnosis == "", patients.c.diagnosis],
}
_CHOICES = {"sex": Sex, "smoking": Smoking, "consent": Consent}


def patient_of(row: sa.Row[Any]) -> Patient:
    stored = row._mapping
    values = {name: stored[name] for name in (*PARTICULARS, "id")}
    chosen: dict[str, Any] = {
        name: values[name] and kind(values[name]) for name, kind in _CHOICES.items()
    }
    return Patient(**values | chosen, fields=row.fields or {})


def held(act: Act, patient_id: str) -> Patient:
    """The patient as stored, and safe from other stations until the act ends."""
    query = patients.select().where(patients.c.id == patient_id).with_for_update()
    if (row := act.connection.execute(query).first()) is None:
        raise UserError(Message("records.patient_gone"))
    return patient_of(row)


def _row(patient: Patient) -> dict[str, Any]:
    plain_choices = {name: as_text(getattr(patient, name)) or None for name in _CHOICES}
    fields = {"fields": dict(patient.fields) or None}
    return vars(patient) | plain_choices | fields | keys_of(patient.study_code, patient.name)


def changes_between(before: Patient, after: Patient, definition: StudyDefinition) -> list[Change]:
    return [
        Change(definition.title_of(key), *(in_words(p.value(key)) for p in (before, after)))
        for key in before.differences(after)
    ]


def add(act: Act, new: Sequence[Patient], import_id: str | None = None) -> None:
    """They must have been `checked`."""
    try:
        if new:
            rows = [
                _row(patient) | {"registered_at": now(), "import_id": import_id} for patient in new
            ]
            act.connection.execute(patients.insert(), rows)
    except sa.exc.IntegrityError as error:
        if len(new) == 1:
            raise UserError(Message("records.code_taken", code=new[0].study_code)) from error
        raise UserError(Message("records.a_code_taken")) from error
    blank, definition = Patient(""), definition_in(act.connection)
    for patient in new:
        act.note(
            Message("audit.registered"), patient.id, changes_between(blank, patient, definition)
        )


def _now(patient: Patient, name: str, definition: StudyDefinition) -> str:
    value = in_words(patient.value(name))
    shown = value if len(value) <= 80 else value[:80]  # a slice would lose a label's code
    return Message("records.is_now", field=definition.title_of(name), value=shown)


def edit(act: Act, before: Patient, after: Patient, *why: Change) -> Patient:
    """Store what differs between the two, and keep what others have changed meanwhile."""
    current, after = held(act, before.id), after.checked()
    mine, definition = before.differences(after), definition_in(act.connection)
    theirs = set(before.differences(current)) & set(after.differences(current))
    if contested := [name for name in mine if name in theirs]:
        values = listed((_now(current, name, definition) for name in contested), len(contested))
        raise Conflict(Message("records.conflict", values=values), current)
    merged = current.with_values({name: after.value(name) for name in mine}).checked()
    if merged != current:
        try:
            act.connection.execute(
                patients.update().where(patients.c.id == merged.id), _row(merged)
            )
        except sa.exc.IntegrityError as error:
            raise UserError(Message("records.code_taken", code=merged.study_code)) from error
        act.note(
            Message("audit.edited"),
            merged.id,
            [*changes_between(current, merged, definition), *why],
        )
    return merged


class Patients:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    def _where(self, *conditions: sa.ColumnElement[bool]) -> list[Patient]:
        return list(map(patient_of, self._rows(patients.select().where(*conditions))))

    def everyone(self) -> list[Patient]:
        return self._where()

    def with_id(self, patient_id: str) -> Patient | None:
        return next(iter(self._where(patients.c.id == patient_id)), None)

    def with_code(self, code: str, registered_by: str = "9999") -> Patient | None:
        found = self._where(
            patients.c.code_key == fold(code), patients.c.registered_at <= registered_by
        )
        return next(iter(found), None)

    def find(
        self,
        text: str = "",
        only: Filter = Filter.ALL,
        order: Order = Order.NEWEST,
        limit: int = MOST_LISTED,
        having: tuple[Field, str] | None = None,
    ) -> list[Patient]:
        """Those whose code or name holds every word; the very code comes first.

        `having` is a field with what it `matches`, in the patient or in one of their tests.
        """
        words = [patients.c.search_key.contains(plain(w), autoescape=True) for w in text.split()]
        query = sa.select(patients.c.id).where(_FILTERS[only], *words).order_by(*_ORDERS[order])
        if having:
            matching = self._having(*having)
            ids = [row.id for row in self._rows(query) if row.id in matching][:limit]
        else:
            ids = [row.id for row in self._rows(query.limit(limit))]
        found = {patient.id: patient for patient in self._where(patients.c.id.in_(ids))}
        exact = self._where(patients.c.code_key == fold(text), _FILTERS[only])
        exact = [patient for patient in exact if not having or patient.id in matching]
        return list(dict.fromkeys([*exact, *(found[id_] for id_ in ids if id_ in found)]))

    def _having(self, field: Field, wanted: str) -> set[str]:
        with self._database.reading() as connection:
            rows = values_of(connection, field)
        matching = {
            value for value in {row.value or "" for row in rows} if field.matches(value, wanted)
        }
        return {row.patient_id for row in rows if (row.value or "") in matching}

    def resembling(self, patient: Patient) -> list[Patient]:
        """Others with nearly this code, or with this name and no other birth date or sex."""
        keys = keys_of(patient.study_code, patient.name)
        alike = self._where(patients.c.code_likeness == keys["code_likeness"])
        if keys["name_likeness"]:
            namesakes = self._where(patients.c.name_likeness == keys["name_likeness"])
            alike += [other for other in namesakes if may_be_one(patient, other)]
        return [other for other in dict.fromkeys(alike) if other.id != patient.id]

    def diagnoses(self) -> list[str]:
        query = sa.select(patients.c.diagnosis).where(_FILTERS[Filter.DIAGNOSED]).distinct()
        return sorted(row.diagnosis for row in self._rows(query.limit(MOST_LISTED)))


def may_be_one(first: Patient, second: Patient) -> bool:
    pairs = ((first.birth_date, second.birth_date), (first.sex, second.sex))
    return all(None in pair or pair[0] == pair[1] for pair in pairs)
