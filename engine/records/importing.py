"""Bringing in a patient list, or existing recordings: first a plan, then all of it or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from device.errors import UserError
from device.journal import Ticket
from device.recording import Recording
from engine.datasets.dataset import ImportOptions, checksum
from engine.datasets.files import File, open_files
from engine.datasets.layout import read_list
from engine.datasets.listing import file_names, from_sample_sheet, is_sheet
from engine.datasets.recording_file import read_recording
from engine.models.assessment import without_model
from engine.origins import storage_refusal
from engine.progress import Progress
from engine.records import patients, schema
from engine.records.audit import Act, reason_given
from engine.records.derived import layout_of
from engine.records.entries import Change, Result
from engine.records.erasure import erase
from engine.records.patient import Consent, Particular, Patient
from engine.records.patient_list import CODE_HEADINGS, Plan, plan_patients, read_column
from engine.records.tombstones import CODE, READINGS, Tombstones
from engine.words import counted, listed

if TYPE_CHECKING:
    from engine.records.store import Records

_IMPORTED = "Imported"
_OLDEST_TEST = date(1980, 1, 1)
_TEST_DATE = Particular("Test date", date, headings=("test date", "date"))


class _Found(NamedTuple):
    name: str
    patient: Patient
    day: date | None
    recording: Recording


def _plan_tests(
    records: Records,
    sources: Sequence[tuple[File, Patient, date | None]],
    plan: Plan,
    progress: Progress,
) -> None:
    alike: dict[str, list[_Found]] = defaultdict(list)
    progress.begin("Reading", len(sources))
    for file, patient, day in sources:
        recording = replace(read_recording(file), profile=None)
        if reason := storage_refusal(records.demo, recording.origin):
            raise UserError(f"{file.name}: {reason}")
        alike[checksum(recording.values)].append(_Found(file.name, patient, day, recording))
        progress.advance()
    repeats, disputed, flawed, erased = [], [], [], records.erased()
    gone = [key for key in alike if erased.holds(READINGS, key)]
    plan.note(
        "Left out, as these readings were erased",
        [copy.name for key in gone for copy in alike.pop(key)],
    )
    for copies in alike.values():
        (name, patient, day, recording), names = copies[0], [copy.name for copy in copies]
        owner = records.tests.owner_of(recording)
        if len({owner or patient.id, *(copy.patient.id for copy in copies)}) > 1:
            filed = owner and records.patients.with_id(owner)
            disputed.append(
                " = ".join(names + ([f"a test of {filed.study_code}"] if filed else []))
            )
            continue
        repeats += names if owner else names[1:]
        if not owner:
            noon = datetime.combine(day, time(12)).astimezone(UTC).isoformat() if day else None
            plan.tests.append((Ticket(patient.id, started_at=noon), recording))
            flawed += [name] * without_model(recording).is_refusal
    plan.note("Left out, as the same readings stand under different patients", disputed)
    plan.note("Left out, as the same readings are filed already or come twice", repeats)
    plan.note("Imported, but too flawed to train on", flawed)
    brought = {layout_of(recording) for _, recording in plan.tests}
    if len(layouts := brought | records.tests.layouts()) > 1 and brought:
        plan.note("A cohort takes one kind of recording, and there would be", sorted(layouts))


def plan_import(records: Records, path: Path, progress: Progress) -> Plan:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return _plan_dataset(records, path, progress)
    plan_patients(records, read_list(File.at(path), CODE_HEADINGS), plan := Plan())
    return plan


def _plan_dataset(records: Records, path: Path, progress: Progress) -> Plan:
    """A folder or zip whose sample sheet is a patient list with a column `file`."""
    with open_files(path) as files:
        sheets = [file for file in files if is_sheet(file.name)]
        if len(sheets) != 1:
            raise UserError(
                f"{path.name} needs one samples.csv, with the columns file and subject, to say "
                "whose each recording is."
            )
        table, plan = read_list(sheets[0], CODE_HEADINGS), Plan()
        dates = table.find(*_TEST_DATE.headings)
        owners = plan_patients(records, table, plan, {dates, file_names(table)[0]})
        days = [None] * len(table) if dates is None else read_column(table, dates, _TEST_DATE)
        for row, (day, owner) in enumerate(zip(days, owners, strict=True)):
            if (
                dates is not None
                and day
                and owner
                and not (owner.birth_date or _OLDEST_TEST) <= day <= date.today()
            ):
                raise UserError(f"{table.place(row, dates)}: {day} is not between birth and today.")
        listing = from_sample_sheet(sheets[0], files, ImportOptions())
        rows = {name: row for row, name in enumerate(file_names(table)[1])}
        sources = [
            (file, owner, days[rows[sample.name]])
            for file, sample in zip(listing.files, listing.sheet.samples, strict=True)
            if (owner := owners[rows[sample.name]])
        ]
        plan.note("Left out", [f"{name} ({why})" for name, why in listing.left_out])
        _plan_tests(records, sources, plan, progress)
    return plan


def plan_files(
    records: Records, paths: Sequence[Path], patient: Patient, progress: Progress
) -> Plan:
    _plan_tests(
        records, [(File.at(path), patient, None) for path in paths], plan := Plan(), progress
    )
    return plan


def carry_out(records: Records, plan: Plan, progress: Progress) -> None:
    progress.begin("Importing", len(plan.edits) + len(plan.tests))
    with records.audit.acting() as act:
        _check_unchanged(act, plan)
        import_id = act.note(_IMPORTED, None, [Change("Brought", "", plan.describe())])
        patients.add(act, plan.new, import_id)
        for before, after in plan.edits:
            patients.edit(act, before, after)
            progress.advance()
        for ticket, recording in plan.tests:
            records.tests.add(
                act, ticket, recording, Result(without_model(recording)), None, import_id
            )
            progress.advance()


def _check_unchanged(act: Act, plan: Plan) -> None:
    """Imports wait for each other here."""
    act.connection.execute(schema.state.select().filter_by(name=schema.IMPORTS).with_for_update())
    erased = Tombstones.of(act.connection)
    filed = set(act.connection.scalars(sa.select(schema.tests.c.fingerprint)))
    fingerprints = (checksum(recording.values) for _, recording in plan.tests)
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
        sa.select(events.c.id, events.c.at).filter_by(action=_IMPORTED).order_by(events.c.at.desc())
    )
    with records.database.reading() as connection:
        for event in connection.execute(query).all():
            patient_ids, test_ids = _brought(connection, event.id)
            if patient_ids or test_ids:
                counts = counted(len(patient_ids), "patient"), counted(len(test_ids), "recording")
                return event.id, f"{listed(counts)}, imported on {event.at[:10]}"
    return None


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
        removed = f"{counted(len(patient_ids), 'patient')}, {counted(len(test_ids), 'recording')}"
        act.note("Undid an import", None, [Change("Removed", "", removed), reason_given(reason)])
