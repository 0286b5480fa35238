"""Stores the study's definition, and finds the values of its fields."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from device.messages import Message
from engine.base.text import fold
from engine.records.db.schema import DEFINITION, patients, state, study, study_fields, tests
from engine.records.definition import BadValue, Field, Scope, StudyDefinition


def definition_in(connection: sa.Connection) -> StudyDefinition:
    stored = {row.name: row.value for row in connection.execute(study.select())}
    in_order = study_fields.select().order_by(study_fields.c.place, study_fields.c.id)
    fields, names = [], set[str]()
    for row in connection.execute(in_order):
        field = row.definition
        while fold(field["name"]) in names:  # from two databases that were merged
            field["name"] += "′"
        names.add(fold(field["name"]))
        fields.append(field)
    return StudyDefinition.from_dict(stored | {"fields": fields})


def store(connection: sa.Connection, definition: StudyDefinition) -> None:
    """A row for each thing that is set, so that a merge keeps what either database has."""
    stated = definition.to_dict()
    fields = [
        {"id": field["id"], "place": place, "definition": field}
        for place, field in enumerate(stated.pop("fields"))
    ]
    named = [{"name": name, "value": value} for name, value in stated.items() if value]
    for table, rows in ((study, named), (study_fields, fields)):
        connection.execute(table.delete())
        if rows:
            connection.execute(table.insert(), rows)


def values_of(connection: sa.Connection, field: Field, voided: bool = False) -> list[sa.Row[Any]]:
    """Each `value`, or None, with the `id` of its patient or test, and the `patient_id`."""
    table = patients if field.scope is Scope.PATIENT else tests
    value = sa.func.json_extract(table.c.fields, f'$."{field.id}"')
    if connection.dialect.name == "mysql":
        value = sa.func.json_unquote(value)
    whose = table.c.get("patient_id", table.c.id).label("patient_id")
    query = sa.select(value.label("value"), table.c.id, whose)
    if table is tests and not voided:
        query = query.where(tests.c.voided.is_(None))
    return list(connection.execute(query))


def check_unique(
    connection: sa.Connection, scope: Scope, values: Mapping[str, str], but: Collection[str] = ()
) -> None:
    """Raises BadValue if a unique value is stored already, other than under the ids in `but`."""
    for field in definition_in(connection).fields_of(scope):
        if field.unique and (value := values.get(field.id)):
            for row in values_of(connection, field):
                if row.value and fold(row.value) == fold(value) and row.id not in but:
                    whose = sa.select(patients.c.study_code).filter_by(id=row.patient_id)
                    code = connection.scalar(whose)
                    taken = Message("records.value_taken", name=field.name, value=value, code=code)
                    raise BadValue(taken, field.id)


def hold_definition(connection: sa.Connection) -> StudyDefinition:
    """Stations wait for each other here, before they change it or take a unique value."""
    connection.execute(state.select().filter_by(name=DEFINITION).with_for_update())
    return definition_in(connection)
