"""Holds an import's plan against the study's required and unique fields."""

from collections.abc import Mapping

from device.errors import UserError
from device.messages import Message
from engine.base.text import fold
from engine.lab.import_plan import Plan
from engine.records.definition import Field, Scope, StudyDefinition
from engine.records.definitions import values_of
from engine.records.store import Records


def check_values(records: Records, definition: StudyDefinition, plan: Plan) -> None:
    """A missing value is only noted, as a research export lacks those that identify."""
    brought: dict[Scope, dict[str, Mapping[str, str]]] = {
        Scope.PATIENT: {p.id: p.fields for p in (*plan.new, *(after for _, after in plan.edits))},
        Scope.TEST: {test.ticket.test_id: test.ticket.fields for test in plan.tests},
    }
    lacking, repeated = list[str](), list[str]()
    for scope, entries in brought.items():
        for field in definition.fields_of(scope):
            values = {key: each.get(field.id, "") for key, each in entries.items()}
            if count := field.required and list(values.values()).count(""):
                lacking.append(Message("lab.import.with_count", name=field.name, number=count))
            for value in _repeated(records, field, values) if field.unique else []:
                if scope is Scope.PATIENT:
                    raise UserError(Message("lab.import.value_twice", name=field.name, value=value))
                repeated.append(Message("lab.import.with_detail", name=value, detail=field.name))
    plan.note("values_lacking", lacking)
    plan.note("values_repeated", repeated)  # a test that has been made is never refused


def _repeated(records: Records, field: Field, values: Mapping[str, str]) -> list[str]:
    """`values` are by the id of their patient or test."""
    with records.database.reading() as connection:
        owners = {fold(row.value): row.id for row in values_of(connection, field) if row.value}
    return [v for key, v in values.items() if v and owners.setdefault(fold(v), key) != key]
