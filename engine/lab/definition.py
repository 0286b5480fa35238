"""Use cases of the study's definition: reading it, and changing it for every station."""

from contextlib import suppress
from dataclasses import replace

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import fold
from engine.lab.use_cases import UseCases
from engine.records import definitions
from engine.records.audit import Act
from engine.records.definition import Field, StudyDefinition
from engine.records.entries import Change, Role
from engine.records.imports.columns import is_our_own


class DefinitionUseCases(UseCases):
    def get(self) -> StudyDefinition:
        self._require()
        return self._records.definition()

    def last_known(self) -> StudyDefinition:
        """As the records have it; while they are away, as this station last read it."""
        with suppress(UserError):
            definition = self._records.definition()
            with suppress(UserError, OSError):  # a full disk must not bring back an older one
                self._connection.change(definition=definition.to_dict())
            return definition
        return self.remembered()

    def remembered(self) -> StudyDefinition:
        """It waits for nothing."""
        return StudyDefinition.from_dict(self._connection.preferences.definition)

    def define(self, before: StudyDefinition, after: StudyDefinition) -> StudyDefinition:
        """`before` is what the person saw. A field that `after` lacks is retired."""
        self._require(Role.INVESTIGATOR, Role.ADMINISTRATOR)
        kept = {field.id for field in after.fields}
        dropped = [replace(field, retired=True) for field in before.fields if field.id not in kept]
        after = replace(after, fields=_with_own_ids([*after.fields, *dropped])).checked()
        with self._records.audit.acting() as act:
            if definitions.hold_definition(act.connection) != before:
                raise UserError(Message("lab.definition_changed"))
            earlier = {field.id: field for field in before.fields}
            for field in after.fields:
                _check_change(act, earlier.get(field.id), field)
            definitions.store(act.connection, after)
            if changed := _changes(before, after):
                act.note(Message("audit.study_defined"), None, changed)
        return after


def _with_own_ids(fields: list[Field]) -> tuple[Field, ...]:
    """A new field may be defined just as a renamed one once was."""
    by_id: dict[str, Field] = {}
    for field in fields:
        while field.id in by_id:
            field = replace(field, id=f"{field.id}0")
        by_id[field.id] = field
    return tuple(by_id.values())


def _check_change(act: Act, before: Field | None, after: Field) -> None:
    """Stored values must keep their meaning."""
    if is_our_own(after.name):
        raise UserError(Message("lab.field_name_taken", name=after.name))
    if not before:
        return
    has_other_unit = before.unit and fold(before.unit) != fold(after.unit)
    if before.scope is not after.scope or (
        has_other_unit
        and any(row.value for row in definitions.values_of(act.connection, before, voided=True))
    ):
        raise UserError(Message("lab.field_meaning_changed", name=before.name))


def _described(definition: StudyDefinition) -> dict[str, tuple[str, str]]:
    """Each part with its title and its value, for the audit trail."""
    parts: dict[str, tuple[str, str]] = {
        name: (Message(f"records.study.{name}"), str(getattr(definition, name) or ""))
        for name in ("hospital", "name", "target", "consent_form")
    }
    parts["diagnoses"] = Message("records.study.diagnoses"), listed(definition.diagnoses, 999)
    title = Message("records.study.field")
    return parts | {
        field.id: (title, listed([field.title, field.scope.label, *field.rules], 999))
        for field in definition.fields
    }


def _changes(before: StudyDefinition, after: StudyDefinition) -> list[Change]:
    old = {key: value for key, (_, value) in _described(before).items()}
    changes = [
        Change(what, old.get(key, ""), new) for key, (what, new) in _described(after).items()
    ]
    return [change for change in changes if change.old != change.new]
