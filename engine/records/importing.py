"""Bringing in a patient list, or existing recordings: first a plan, then all of it or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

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
from engine.records import patients
from engine.records.entries import Result
from engine.records.patient import Particular, Patient
from engine.records.patient_list import CODE_HEADINGS, Plan, plan_patients, read_column

if TYPE_CHECKING:
    from engine.records.store import Records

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
    repeats, disputed, flawed = [], [], []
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
                and not (owner.birth_date or _OLDEST_TEST) <= day <= date.today()
            ):
                raise UserError(f"{table.place(row, dates)}: {day} is not between birth and today.")
        listing = from_sample_sheet(sheets[0], files, ImportOptions())
        rows = {name: row for row, name in enumerate(file_names(table)[1])}
        sources = [
            (file, owners[rows[sample.name]], days[rows[sample.name]])
            for file, sample in zip(listing.files, listing.sheet.samples, strict=True)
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
        patients.add(act, plan.new)
        for before, after in plan.edits:
            patients.edit(act, before, after)
            progress.advance()
        for ticket, recording in plan.tests:
            records.tests.add(act, ticket, recording, Result(without_model(recording)))
            progress.advance()
