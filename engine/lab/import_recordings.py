"""Plans the import of recordings: whose each is, and which are erased or filed already."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from device.errors import UserError
from device.link.journal import Conditions, Ticket
from device.messages import Message
from engine.base.origins import storage_refusal
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions, checksum
from engine.datasets.io.cells import decode
from engine.datasets.io.files import File
from engine.datasets.io.recording_file import read_recording
from engine.datasets.io.table import Table
from engine.datasets.listing import file_names, from_sample_sheet
from engine.lab.import_plan import Plan, PlannedTest
from engine.models.assessment import without_model
from engine.records.db.derived import layout_of
from engine.records.definition import Scope, StudyDefinition
from engine.records.imports.list_file import ListFile
from engine.records.patient import Patient
from engine.records.store import Records
from engine.records.tombstones import READINGS

_OLDEST_TEST = date(1980, 1, 1)


class RecordingFile(NamedTuple):
    file: File
    ticket: Ticket
    age: float | None = None


def _files_by_row(source: ListFile, table: Table, plan: Plan) -> dict[int, File]:
    sheet = source.file
    if plan.encoding:  # the files' names are in it too
        content = decode(sheet, [plan.encoding]).encode("utf-8-sig")
        sheet = File(sheet.name, len(content), lambda: content)
    listing = from_sample_sheet(sheet, source.beside or [], ImportOptions())
    left_out = [
        Message("lab.import.with_detail", name=n, detail=why) for n, why in listing.left_out
    ]
    plan.note("files_left_out", left_out)
    rows = {name: row for row, name in enumerate(file_names(table)[1])}
    return {rows[s.name]: f for f, s in zip(listing.files, listing.sheet.samples, strict=True)}


def recordings_in_sheet(
    source: ListFile,
    table: Table,
    values: Mapping[str, list[Any]],
    owners: Sequence[Patient | None],
    plan: Plan,
    definition: StudyDefinition,
) -> list[RecordingFile]:
    files, ids = [], [field.id for field in definition.fields_of(Scope.TEST, retired=True)]
    for row, file in _files_by_row(source, table, plan).items():
        if not (owner := owners[row]):
            continue
        stated: dict[str, Any] = {name: column[row] for name, column in values.items()}
        day = stated.get("test_date")
        if day and not (owner.birth_date or _OLDEST_TEST) <= day <= date.today():
            where = {"name": table.name, "row": table.row_numbers[row]}
            raise UserError(Message("lab.import.impossible_date", day=day, **where))
        ticket = Ticket(
            owner.id,
            started_at=day and day.isoformat(),
            operator=stated.get("operator", ""),
            station=stated.get("station", ""),
            conditions=Conditions(stated.get("hours_fasting"), stated.get("hours_since_cigarette")),
            fields={key: stated[key] for key in ids if stated.get(key)},
        )
        files.append(RecordingFile(file, ticket, stated.get("age")))
    return files


def plan_recordings(
    records: Records, files: Sequence[RecordingFile], plan: Plan, progress: Progress
) -> None:
    alike: dict[str, list[tuple[str, PlannedTest]]] = defaultdict(list)
    progress.begin(Message("lab.reading"), len(files))
    for file, ticket, age in files:
        recording = replace(read_recording(file), profile=None)
        if reason := storage_refusal(records.demo, recording.origin):
            raise UserError(Message("lab.import.in_file", name=file.name, problem=reason))
        alike[checksum(recording.values)].append((file.name, PlannedTest(ticket, recording, age)))
        progress.advance()
    repeats, disputed, flawed, erased = [], [], [], records.erased()
    gone = [key for key in alike if erased.holds(READINGS, key)]
    plan.note("erased_readings", [name for key in gone for name, _ in alike.pop(key)])
    for copies in alike.values():
        test, names = copies[0][1], [name for name, _ in copies]
        owner = records.tests.owner_of(test.recording)
        if len({owner, *(copy.ticket.patient_id for _, copy in copies)} - {None}) > 1:
            if filed := owner and records.patients.with_id(owner):
                names.append(Message("lab.import.test_of", code=filed.study_code))
            disputed.append(" = ".join(names))
        elif owner:
            repeats += names
        else:
            repeats += names[1:]
            plan.tests.append(test)
            if without_model(test.recording).is_refusal:
                flawed.append(names[0])
    plan.note("disputed_readings", disputed)
    plan.note("repeated_readings", repeats)
    plan.note("flawed", flawed)
    brought = {layout_of(test.recording) for test in plan.tests}
    if len(layouts := brought | records.tests.layouts()) > 1 and brought:
        plan.note("several_layouts", sorted(layouts))
