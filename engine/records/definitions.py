"""Stores the study's definition, and finds the values of its fields."""

from collections.abc import Mapping

import sqlalchemy as sa

from device.messages import Message
from engine.base.text import fold
from engine.records.db.schema import patients, study, study_fields, tests
from engine.records.definition import BadValue, Field, Scope, StudyDefinition
from engine.records.entries import Change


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


def values_of(
    connection: sa.Connection, field: Field, voided: bool = False
) -> list[sa.Row[str, str, str]]:
    """Each `value`, with the `id` of its patient or test, and the `patient_id`."""
    table = patients if field.scope is Scope.PATIENT else tests
    value = sa.func.json_extract(table.c.fields, f'$."{field.id}"')
    if connection.dialect.name == "mysql":
        value = sa.func.json_unquote(value)
    whose = table.c.get("patient_id", table.c.id).label("patient_id")
    query = sa.select(value.label("value"), table.c.id, whose).where(value.is_not(None))
    if table is tests and not voided:
        query = query.where(tests.c.voided.is_(None))
    return list(connection.execute(query))


def check_unique(
    connection: sa.Connection,
    scope: Scope,
    values: Mapping[str, str],
    before: Mapping[str, str],
    patient_id: str,
) -> None:
    """A value is one patient's. Their bag may be measured twice."""
    for field in definition_in(connection).fields_of(scope):
        value = values.get(field.id)
        if field.unique and value and value != before.get(field.id):
            for row in values_of(connection, field):
                if fold(row.value) == fold(value) and row.patient_id != patient_id:
                    code = connection.scalar(
                        sa.select(patients.c.study_code).filter_by(id=row.patient_id)
                    )
                    raise BadValue(
                        Message("records.value_taken", name=field.name, value=value, code=code),
                        field.id,
                    )


def changed_values(
    definition: StudyDefinition, before: Mapping[str, str], after: Mapping[str, str]
) -> list[Change]:
    changes = (Change(f.name, before.get(f.id, ""), after.get(f.id, "")) for f in definition.fields)
    return [change for change in changes if change.old != change.new]
