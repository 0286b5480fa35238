"""Bringing in a patient list, or existing recordings: first a plan, then all of it or nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from device.errors import UserError
from device.link.journal import Conditions, Ticket
from device.messages import listed
from engine.base.origins import storage_refusal
from engine.base.progress import Progress
from engine.base.text import counted
from engine.datasets.dataset import ImportOptions, checksum
from engine.datasets.io.cells import decode
from engine.datasets.io.files import File
from engine.datasets.io.recording_file import read_recording
from engine.datasets.io.table import Table
from engine.datasets.listing import file_names, from_sample_sheet
from engine.lab.import_plan import Plan, PlannedTest, plan_patients
from engine.models.assessment import without_model
from engine.records import patients
from engine.records.audit import IMPORTED, Act, is_action, reason_given
from engine.records.db import schema
from engine.records.db.derived import layout_of
from engine.records.entries import Change, Result
from engine.records.erasure import erase
from engine.records.imports.columns import LEFT_OUT, Column, read_columns
from engine.records.imports.list_file import (
    Choices,
    Decoding,
    ListFile,
    open_list,
    split_off_remarks,
)
from engine.records.patient import Consent, Patient
from engine.records.tombstones import CODE, READINGS, Tombstones

if TYPE_CHECKING:
    from engine.records.store import Records

_OLDEST_TEST = date(1980, 1, 1)
_UNASKED = Choices()


@dataclass
class Preview:
    """As much of a list as could be read: then comes its plan, or what stands in the way."""

    decodings: list[Decoding] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    """What a column may become."""
    columns: list[Column] = field(default_factory=list)
    plan: Plan | None = None
    problem: UserError | None = None


class _Source(NamedTuple):
    file: File
    ticket: Ticket
    age: float | None = None


def _plan_tests(
    records: Records, sources: Sequence[_Source], plan: Plan, progress: Progress
) -> None:
    alike: dict[str, dict[int, PlannedTest]] = defaultdict(dict)
    progress.begin("Reading", len(sources))
    for place, (file, ticket, age) in enumerate(sources):
        recording = replace(read_recording(file), profile=None)
        if reason := storage_refusal(records.demo, recording.origin):
            raise UserError(f"{file.name}: {reason}")
        alike[checksum(recording.values)][place] = PlannedTest(ticket, recording, age)
        progress.advance()
    repeats, disputed, flawed, erased = [], [], [], records.erased()
    gone = [key for key in alike if erased.holds(READINGS, key)]
    plan.note(
        "Left out, as these readings were erased",
        [sources[place].file.name for key in gone for place in alike.pop(key)],
    )
    for copies in alike.values():
        test, names = copies[min(copies)], [sources[place].file.name for place in copies]
        owner = records.tests.owner_of(test.recording)
        if len({owner, *(copy.ticket.patient_id for copy in copies.values())} - {None}) > 1:
            filed = owner and records.patients.with_id(owner)
            disputed.append(
                " = ".join(names + ([f"a test of {filed.study_code}"] if filed else []))
            )
            continue
        repeats += names if owner else names[1:]
        if not owner:
            plan.tests.append(test)
            flawed += names[:1] * without_model(test.recording).is_refusal
    plan.note("Left out, as the same readings stand under different patients", disputed)
    plan.note("Left out, as the same readings are filed already or come twice", repeats)
    plan.note("Imported, but too flawed to train on", flawed)
    brought = {layout_of(test.recording) for test in plan.tests}
    if len(layouts := brought | records.tests.layouts()) > 1 and brought:
        plan.note("A cohort takes one kind of recording, and there would be", sorted(layouts))


def preview_import(
    records: Records, path: Path, progress: Progress, choices: Choices = _UNASKED
) -> Preview:
    """Of a patient list, or of a folder or zip whose sheet is one with a column `file`."""
    with open_list(path) as source:
        preview = Preview(source.decodings(), source.fields)
        try:
            table, preview.columns = source.read(choices)
            plan = Plan()
            if source.beside is None:
                table, remarks = split_off_remarks(table)
                plan.note("Left out, as they are no patients", remarks)
            values = read_columns(table, preview.columns)
            unused = [column.title for column in preview.columns if column.field == LEFT_OUT]
            plan.note("Columns left out", unused)
            owners = plan_patients(records, table, values, plan)
            if source.beside is not None:
                files = _files_by_row(source, choices.encoding, table, plan)
                _plan_tests(records, _sources(table, values, files, owners), plan, progress)
            preview.plan = plan
        except UserError as error:
            preview.problem = error
    return preview


def plan_import(
    records: Records, path: Path, progress: Progress, choices: Choices = _UNASKED
) -> Plan:
    """Raises UserError where a preview would ask for a choice."""
    preview = preview_import(records, path, progress, choices)
    if preview.problem:
        raise preview.problem
    assert preview.plan
    return preview.plan


def _files_by_row(
    source: ListFile, encoding: str | None, table: Table, plan: Plan
) -> dict[int, File]:
    sheet = source.file
    if encoding:  # the files' names are in it too
        content = decode(sheet, [encoding]).encode("utf-8-sig")
        sheet = File(sheet.name, len(content), lambda: content)
    listing = from_sample_sheet(sheet, source.beside or [], ImportOptions())
    plan.note("Left out", [f"{name} ({why})" for name, why in listing.left_out])
    rows = {name: row for row, name in enumerate(file_names(table)[1])}
    return {rows[s.name]: f for f, s in zip(listing.files, listing.sheet.samples, strict=True)}


def _sources(
    table: Table,
    values: Mapping[str, list[Any]],
    files: Mapping[int, File],
    owners: Sequence[Patient | None],
) -> list[_Source]:
    sources = []
    for row, file in files.items():
        if not (owner := owners[row]):
            continue
        stated: dict[str, Any] = {name: column[row] for name, column in values.items()}
        day = stated.get("test_date")
        if day and not (owner.birth_date or _OLDEST_TEST) <= day <= date.today():
            raise UserError(
                f"{table.name}, row {table.row_numbers[row]}: the test date {day} is not between "
                "birth and today."
            )
        ticket = Ticket(
            owner.id,
            started_at=day and day.isoformat(),
            operator=stated.get("operator", ""),
            station=stated.get("station", ""),
            conditions=Conditions(stated.get("hours_fasting"), stated.get("hours_since_cigarette")),
        )
        sources.append(_Source(file, ticket, stated.get("age")))
    return sources


def plan_files(
    records: Records, paths: Sequence[Path], patient: Patient, progress: Progress
) -> Plan:
    sources = [_Source(File.at(path), Ticket(patient.id, started_at=None)) for path in paths]
    _plan_tests(records, sources, plan := Plan(), progress)
    return plan


def carry_out(records: Records, plan: Plan, progress: Progress) -> None:
    progress.begin("Importing", len(plan.edits) + len(plan.tests))
    with records.audit.acting() as act:
        _check_unchanged(act, plan)
        import_id = act.note(IMPORTED, None, [Change("Brought", "", plan.describe())])
        patients.add(act, plan.new, import_id)
        for before, after in plan.edits:
            patients.edit(act, before, after)
            progress.advance()
        for ticket, recording, age in plan.tests:
            result = Result(without_model(recording))
            records.tests.add(act, ticket, recording, result, None, import_id, age)
            progress.advance()


def _check_unchanged(act: Act, plan: Plan) -> None:
    """Imports wait for each other here."""
    act.connection.execute(schema.state.select().filter_by(name=schema.IMPORTS).with_for_update())
    erased = Tombstones.of(act.connection)
    filed = set(act.connection.scalars(sa.select(schema.tests.c.fingerprint)))
    fingerprints = (checksum(test.recording.values) for test in plan.tests)
    if any(erased.holds(CODE, patient.study_code) for patient in plan.new) or any(
        key in filed or erased.holds(READINGS, key) for key in fingerprints
    ):
        raise UserError(
            "Some of this has been imported or erased since the preview, so nothing is imported. "
            "Choose it again."
        )


def last_import(records: Records) -> tuple[str, str] | None:
    """Its id, and in words what of it can be undone."""
    events = schema.events
    query = (
        sa.select(events.c.id, events.c.at).where(is_action(IMPORTED)).order_by(events.c.at.desc())
    )
    with records.database.reading() as connection:
        for event in connection.execute(query).all():
            patient_ids, test_ids = _brought(connection, event.id)
            if patient_ids or test_ids:
                day = datetime.fromisoformat(event.at).astimezone().date()
                return event.id, f"{_counted(patient_ids, test_ids)}, imported on {day}"
    return None


def _counted(patient_ids: list[str], test_ids: list[str]) -> str:
    kinds = {"patient": patient_ids, "recording": test_ids}
    return listed(counted(len(ids), noun) for noun, ids in kinds.items() if ids) or "nothing"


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


def undo_import(records: Records, import_id: str, reason: str) -> None:
    """Unlike after an erasure, the same files may be imported again."""
    with records.audit.acting() as act:
        patient_ids, test_ids = _brought(act.connection, import_id)
        erase(act, Tombstones().marking(patient=patient_ids, test=test_ids))
        removed = _counted(patient_ids, test_ids)
        act.note("Undid an import", None, [Change("Removed", "", removed), reason_given(reason)])
