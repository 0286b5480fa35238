"""Bringing in a patient list, or existing recordings: first a plan, then all of it or nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from device.errors import UserError
from device.journal import Ticket
from device.recording import Recording
from engine.datasets.dataset import ImportOptions, checksum
from engine.datasets.files import File, open_files
from engine.datasets.layout import read_list
from engine.datasets.listing import file_names, from_sample_sheet, is_sheet
from engine.datasets.recording_file import read_recording
from engine.datasets.table import Table
from engine.dates import is_day_first
from engine.models.assessment import without_model
from engine.origins import storage_refusal
from engine.progress import Progress
from engine.records import patients
from engine.records.entries import Result
from engine.records.keys import keys_of
from engine.records.patient import PARTICULARS, Particular, Patient, as_text
from engine.words import counted, fold, listed, unify

if TYPE_CHECKING:
    from engine.records.store import Records

MAX_ROWS = 200_000
_HEADINGS = {name: (name, each.title, *each.headings) for name, each in PARTICULARS.items()}
_CODE_HEADINGS = ("study code", *PARTICULARS["study_code"].headings)
_BELONG_TOGETHER = (
    {"diagnosis", "diagnosis_date", "diagnosis_source", "histology", "stage"},
    {"smoking", "pack_years"},
)
_OLDEST_TEST = date(1980, 1, 1)
_TEST_DATE = Particular("Test date", date, headings=("test date", "date"))


class _Found(NamedTuple):
    name: str
    patient: Patient
    day: date | None
    recording: Recording


@dataclass
class Plan:
    new: list[Patient] = field(default_factory=list)
    edits: list[tuple[Patient, Patient]] = field(default_factory=list)
    tests: list[tuple[Ticket, Recording]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.new or self.edits or self.tests)

    def describe(self) -> str:
        parts = {
            counted(len(self.new), "new patient"): self.new,
            f"particulars for {counted(len(self.edits), 'known patient')}": self.edits,
            counted(len(self.tests), "recording"): self.tests,
        }
        return listed(text for text, present in parts.items() if present) or "nothing new"

    def note(self, remark: str, names: Sequence[str]) -> None:
        if names:
            self.notes.append(f"{remark}: {listed(names, 12)}.")


def _column(table: Table, column: int, particular: Particular) -> list[Any]:
    texts = table.text(column)
    if particular.title == "Notes":
        texts = [cell or "" for cell in table.cells[:, column]]
    day_first = is_day_first(set(texts)) if particular.kind is date else None
    values = {}
    for text in dict.fromkeys(texts):
        try:
            values[text] = particular.read(text, day_first)
        except ValueError as error:
            place = table.place(texts.index(text), column)
            raise UserError(f"{place}: '{text[:40]}' {error}.") from error
    return [values[text] for text in texts]


def _completed(known: Patient, offered: Patient) -> tuple[Patient, list[str]]:
    """With its unknown particulars filled in; and the titles of those that disagree."""
    filled, disputed = {}, []
    for name in known.differences(offered):
        ours, theirs = (as_text(getattr(patient, name)) for patient in (known, offered))
        if not ours:
            filled[name] = getattr(offered, name)
        elif theirs and fold(ours) != fold(theirs):
            disputed.append(name)
    doubtful = set().union(*(names for names in _BELONG_TOGETHER if names & set(disputed)))
    completed = replace(known, **{n: value for n, value in filled.items() if n not in doubtful})
    return completed, [PARTICULARS[name].title.lower() for name in disputed]


def _plan_patients(
    records: "Records", table: Table, plan: Plan, others: Collection[int | None] = ()
) -> list[Patient]:
    """Returns the patient of each row."""
    if len(table) > MAX_ROWS:
        raise UserError(f"{table.name} has more than {MAX_ROWS:,} rows. Split it.")
    found = {name: table.find(*headings) for name, headings in _HEADINGS.items()}
    rivals = [title for title in table.header if fold(title) in map(fold, _CODE_HEADINGS)]
    if len(rivals) > 1 and table.find("study code", "subject") is None:
        raise UserError(
            f"{table.name}: which of {listed(rivals)} is the study code? Name it 'study code'."
        )
    columns = {n: _column(table, c, PARTICULARS[n]) for n, c in found.items() if c is not None}
    used = {*found.values(), *others}
    plan.note(
        "Columns not imported", [h for c, h in enumerate(table.header) if h and c not in used]
    )
    stored = {fold(patient.study_code): patient for patient in records.patients.everyone()}
    offered: dict[str, Patient] = {}
    for row, number in enumerate(table.row_numbers):
        try:
            patient = Patient(**{name: values[row] for name, values in columns.items()}).checked()
            key = fold(patient.study_code)
            patient, disputed = _completed(offered.get(key, patient), patient)
            if disputed:
                raise UserError(f"{patient.study_code} stands above with another {disputed[0]}.")
            offered[key] = patient
            if key in stored:
                completed, disputed = _completed(stored[key], patient)
                if {"name", "birth date"} & set(disputed):
                    raise UserError(
                        f"{stored[key].title} is registered with another name or birth date."
                    )
                completed.checked()
        except UserError as error:
            raise UserError(f"{table.name}, row {number}: {error}") from error
    kept = []
    for key, patient in offered.items():
        if key not in stored:
            plan.new.append(patient)
            continue
        completed, disputed = _completed(stored[key], patient)
        kept += [f"{patient.study_code} ({listed(disputed)})"] * bool(disputed)
        plan.edits += [(stored[key], completed)] * (completed != stored[key])
    taken = [*plan.new, *(after for _, after in plan.edits)]
    for name, remark in (("diagnosis", "Reference diagnoses"), ("consent", "Consent")):
        told = [as_text(getattr(patient, name)) for patient in taken if name in columns]
        counts = Counter(unify([text for text in told if text])).most_common()
        plan.note(remark, [f"{text} ({count:,})" for text, count in counts])
    if unasked := sum(patient.consent is None for patient in plan.new):
        plan.notes.append(
            f"The consent of {counted(unasked, 'new patient')} is unknown, so they join no cohort "
            "yet. A column 'consent' sets it, in this list or a later one."
        )
    if table.find("age") is not None and "birth_date" not in columns:
        plan.notes.append("Age is kept as a birth date only. Without one no study can check it.")
    plan.note("First and last", list(dict.fromkeys(p.title for p in taken[:2] + taken[-2:])))
    plan.note(
        "If these names look wrong, save the list as CSV (UTF-8) or as a workbook",
        [patient.name for patient in taken if not patient.name.isascii()][:6],
    )
    plan.note("The records say otherwise, and are kept", kept)
    plan.note("Possible duplicates", _duplicates(list(stored.values()), plan.new))
    return [stored.get(fold(code)) or offered[fold(code)] for code in columns["study_code"]]


def _duplicates(stored: list[Patient], new: list[Patient]) -> list[str]:
    first: dict[tuple[object, ...], Patient] = {}
    pairs = []
    for place, patient in enumerate([*stored, *new]):
        keys = keys_of(patient.study_code, patient.name)
        signs: list[tuple[object, ...]] = [(keys["code_likeness"],)]
        signs += [(keys["name_likeness"], patient.birth_date)] * bool(patient.name)
        twins = {first.setdefault(sign, patient) for sign in signs} - {patient}
        pairs += [f"{patient.study_code} and {t.study_code}" for t in twins if place >= len(stored)]
    return pairs


def _plan_tests(
    records: "Records",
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


def plan_import(records: "Records", path: Path, progress: Progress) -> Plan:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return _plan_dataset(records, path, progress)
    _plan_patients(records, read_list(File.at(path), _CODE_HEADINGS), plan := Plan())
    return plan


def _plan_dataset(records: "Records", path: Path, progress: Progress) -> Plan:
    """A folder or zip whose sample sheet is a patient list with a column `file`."""
    with open_files(path) as files:
        sheets = [file for file in files if is_sheet(file.name)]
        if len(sheets) != 1:
            raise UserError(
                f"{path.name} needs one samples.csv, with the columns file and subject, to say "
                "whose each recording is."
            )
        table, plan = read_list(sheets[0], _CODE_HEADINGS), Plan()
        dates = table.find(*_TEST_DATE.headings)
        owners = _plan_patients(records, table, plan, {dates, file_names(table)[0]})
        days = [None] * len(table) if dates is None else _column(table, dates, _TEST_DATE)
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
    records: "Records", paths: Sequence[Path], patient: Patient, progress: Progress
) -> Plan:
    _plan_tests(
        records, [(File.at(path), patient, None) for path in paths], plan := Plan(), progress
    )
    return plan


def carry_out(records: "Records", plan: Plan, progress: Progress) -> None:
    progress.begin("Importing", len(plan.edits) + len(plan.tests))
    with records.audit.acting() as act:
        patients.add(act, plan.new)
        for before, after in plan.edits:
            patients.edit(act, before, after)
            progress.advance()
        for ticket, recording in plan.tests:
            records.tests.add(act, ticket, recording, Result(without_model(recording)))
            progress.advance()
