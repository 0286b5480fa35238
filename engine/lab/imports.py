"""Use cases of imports: first a preview with a plan, then all of it or nothing, and undoing it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.link.journal import Ticket
from device.messages import Message, listed
from engine.base.progress import Progress
from engine.datasets.dataset import checksum
from engine.datasets.io.files import File
from engine.lab.import_patients import plan_patients
from engine.lab.import_plan import Plan
from engine.lab.import_recordings import RecordingFile, plan_recordings, recordings_in_sheet
from engine.lab.import_values import check_values
from engine.lab.use_cases import UseCases
from engine.models.assessment import without_model
from engine.records import patients
from engine.records.actions import IMPORTED, is_action
from engine.records.audit import Act, reason_given
from engine.records.db import schema
from engine.records.entries import Change, Result, Role
from engine.records.erasure import erase
from engine.records.imports.columns import (
    FILE,
    LEFT_OUT,
    Column,
    Fields,
    read_columns,
    to_remember,
    with_choice,
)
from engine.records.imports.list_file import Choices, Decoding, open_list, split_off_remarks
from engine.records.locked_set import refuse_locked
from engine.records.patient import Consent, Patient
from engine.records.tombstones import CODE, READINGS, Tombstones


@dataclass
class Preview:
    """A list's encodings and columns, with the import's plan or the problem that prevents one."""

    decodings: list[Decoding] = field(default_factory=list)
    """Unicode and the encoding that was confirmed last come first."""
    fields: Fields = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    plan: Plan | None = None
    problem: UserError | None = None

    def fields_for(self, column: Column) -> dict[str, str]:
        """What it may become, with their titles."""
        if column.field == FILE:
            return {FILE: Message("lab.import.file_column")}
        titles = {name: each.title for name, each in self.fields.items()}
        return {LEFT_OUT: Message("lab.import.unused_column"), **titles}


class ImportUseCases(UseCases):
    def preview(
        self,
        path: Path,
        progress: Progress,
        encoding: str | None = None,
        choices: Iterable[tuple[int, str]] = (),
    ) -> Preview:
        """Of a patient list, or of a folder or zip whose sheet is one with a column `file`.

        `choices` are columns' places with what the user made of them, in the order of choosing.
        """
        self._require(Role.INVESTIGATOR)
        preferences, chosen = self._connection.preferences, dict[int, str]()
        for place, name in choices:
            chosen = with_choice(chosen, place, name)
        with open_list(path) as source:
            leading = (None, preferences.list_encoding)
            decodings = sorted(source.decodings(), key=lambda each: each.encoding not in leading)
            definition = self._records.definition()
            preview = Preview(decodings, source.fields(definition))
            try:
                table, columns = source.read(
                    Choices(encoding, chosen, preferences.list_columns), preview.fields
                )
                preview.columns = columns
                plan = Plan(encoding=encoding, column_choices=to_remember(columns))
                if source.beside is None:
                    table, remarks = split_off_remarks(table)
                    plan.note("no_patients", remarks)
                values = read_columns(table, columns, preview.fields)
                plan.note("unused_columns", [c.title for c in columns if c.field == LEFT_OUT])
                owners = plan_patients(self._records, table, values, plan)
                if source.beside is not None:
                    files = recordings_in_sheet(source, table, values, owners, plan, definition)
                    plan_recordings(self._records, files, plan, progress)
                check_values(self._records, definition, plan)
                preview.plan = plan
            except UserError as error:
                preview.problem = error
        return preview

    def preview_files(self, paths: Sequence[Path], patient: Patient, progress: Progress) -> Preview:
        """Of recordings that are all this patient's."""
        self._require(Role.INVESTIGATOR)
        files = [RecordingFile(File.at(p), Ticket(patient.id, started_at=None)) for p in paths]
        plan_recordings(self._records, files, plan := Plan(), progress)
        check_values(self._records, self._records.definition(), plan)
        return Preview(plan=plan)

    def carry_out(self, plan: Plan, progress: Progress) -> None:
        """How its list was read is remembered for the next."""
        self._require(Role.INVESTIGATOR)
        records, preferences = self._records, self._connection.preferences
        self._connection.change(
            list_columns=preferences.list_columns | plan.column_choices,
            list_encoding=plan.encoding or preferences.list_encoding,
        )
        progress.begin(Message("lab.importing"), len(plan.edits) + len(plan.tests))
        with records.audit.acting() as act:
            _check_unchanged(act, plan)
            import_id = act.note(
                IMPORTED, None, [Change(Message("lab.audit.brought"), "", plan.describe())]
            )
            patients.add(act, plan.new, import_id)
            for before, after in plan.edits:
                patients.edit(act, before, after)
                progress.advance()
            for ticket, recording, age in plan.tests:
                result = Result(without_model(recording))
                records.tests.add(act, ticket, recording, result, None, import_id, age)
                progress.advance()

    def last(self) -> tuple[str, str] | None:
        """Its id, and in words what of it can be undone."""
        self._require(Role.INVESTIGATOR)
        events = schema.events
        query = sa.select(events.c.id, events.c.at).where(is_action(IMPORTED))
        with self._records.database.reading() as connection:
            for event in connection.execute(query.order_by(events.c.at.desc())).all():
                if any(brought := _brought(connection, event.id)):
                    day = datetime.fromisoformat(event.at).astimezone().date()
                    return event.id, Message("lab.import.dated", what=_counted(*brought), day=day)
        return None

    def undo(self, import_id: str, reason: str) -> None:
        """Unlike after an erasure, the same files may be imported again."""
        self._require(Role.INVESTIGATOR)
        with self._records.audit.acting() as act:
            patient_ids, test_ids = _brought(act.connection, import_id)
            owners = sa.select(schema.tests.c.patient_id).filter_by(import_id=import_id)
            refuse_locked(act, [*patient_ids, *act.connection.scalars(owners)])
            erase(act, Tombstones().marking(patient=patient_ids, test=test_ids))
            removed = Change(Message("lab.audit.removed"), "", _counted(patient_ids, test_ids))
            act.note(Message("lab.audit.import_undone"), None, [removed, reason_given(reason)])


def _check_unchanged(act: Act, plan: Plan) -> None:
    """Imports wait for each other here."""
    act.connection.execute(schema.state.select().filter_by(name=schema.IMPORTS).with_for_update())
    erased = Tombstones.of(act.connection)
    filed = set(act.connection.scalars(sa.select(schema.tests.c.fingerprint)))
    fingerprints = (checksum(test.recording.values) for test in plan.tests)
    if any(erased.holds(CODE, patient.study_code) for patient in plan.new) or any(
        key in filed or erased.holds(READINGS, key) for key in fingerprints
    ):
        raise UserError(Message("lab.import.outdated"))


def _counted(patient_ids: list[str], test_ids: list[str]) -> str:
    counts = [
        Message("common.patients", count=len(patient_ids)),
        Message("lab.import.recordings", count=len(test_ids)),
    ]
    return listed(compress(counts, [patient_ids, test_ids])) or Message("lab.import.nothing")


def _brought(connection: sa.Connection, import_id: str) -> tuple[list[str], list[str]]:
    """Whoever has other tests stays, and so does an objection."""
    people, tests = schema.patients, schema.tests
    others = sa.exists().where(
        tests.c.patient_id == people.c.id, tests.c.import_id.is_distinct_from(import_id)
    )
    no_objection = sa.func.coalesce(people.c.consent, Consent.GIVEN.value) == Consent.GIVEN.value
    new = sa.select(people.c.id).where(people.c.import_id == import_id, ~others, no_objection)
    filed = sa.select(tests.c.id).where(tests.c.import_id == import_id)
    return list(connection.scalars(new)), list(connection.scalars(filed))
