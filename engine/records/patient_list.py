"""A patient list, read into a plan of what it would change in the records."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any

from device.errors import UserError
from device.journal import Ticket
from device.recording import Recording
from engine.datasets.table import Table
from engine.dates import is_day_first
from engine.records.entries import MOST_LISTED
from engine.records.keys import keys_of
from engine.records.patient import PARTICULARS, Consent, Particular, Patient, as_text, near_miss
from engine.records.tombstones import CODE
from engine.words import counted, fold, listed, unify

if TYPE_CHECKING:
    from engine.records.store import Records

MAX_ROWS = 200_000
_HEADINGS = {name: (name, each.title, *each.headings) for name, each in PARTICULARS.items()}
CODE_HEADINGS = ("study code", *PARTICULARS["study_code"].headings)
_BELONG_TOGETHER = (
    {"diagnosis", "diagnosis_date", "diagnosis_source", "histology", "stage"},
    {"smoking", "pack_years"},
)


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


def read_column(table: Table, column: int, particular: Particular) -> list[Any]:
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
    filled: dict[str, Any] = {}
    disputed = []
    for name in known.differences(offered):
        ours, theirs = (as_text(getattr(patient, name)) for patient in (known, offered))
        if name == "consent" and (known.objects or offered.objects):
            filled[name] = known.consent if known.objects else offered.consent  # an objection wins
        elif not ours:
            filled[name] = getattr(offered, name)
        elif theirs and fold(ours) != fold(theirs):
            disputed.append(name)
    doubtful = set().union(*(names for names in _BELONG_TOGETHER if names & set(disputed)))
    completed = replace(known, **{n: value for n, value in filled.items() if n not in doubtful})
    return completed, [PARTICULARS[name].title.lower() for name in disputed]


def plan_patients(
    records: Records, table: Table, plan: Plan, others: Collection[int | None] = ()
) -> list[Patient | None]:
    """Returns the patient of each row, or None for one who was erased."""
    if len(table) > MAX_ROWS:
        raise UserError(f"{table.name} has more than {MAX_ROWS:,} rows. Split it.")
    found = {name: table.find(*headings) for name, headings in _HEADINGS.items()}
    rivals = [title for title in table.header if fold(title) in map(fold, CODE_HEADINGS)]
    if len(rivals) > 1 and table.find("study code", "subject") is None:
        raise UserError(
            f"{table.name}: which of {listed(rivals)} is the study code? Name it 'study code'."
        )
    columns = {n: read_column(table, c, PARTICULARS[n]) for n, c in found.items() if c is not None}
    used = {*found.values(), *others}
    plan.note(
        "Columns not imported", [h for c, h in enumerate(table.header) if h and c not in used]
    )
    stored = {fold(patient.study_code): patient for patient in records.patients.everyone()}
    offered: dict[str, Patient] = {}
    erased, gone = records.erased(), {}
    for row, number in enumerate(table.row_numbers):
        if erased.holds(CODE, columns["study_code"][row]):
            gone[row] = f"row {number}"
            continue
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
    plan.note("Left out, as the patient was erased", list(gone.values()))
    kept = []
    for key, patient in offered.items():
        if key not in stored:
            plan.new.append(patient)
            continue
        completed, disputed = _completed(stored[key], patient)
        disputed += ["consent"] * (completed.objects and patient.consent is Consent.GIVEN)
        kept += [f"{patient.study_code} ({listed(disputed)})"] * bool(disputed)
        plan.edits += [(stored[key], completed)] * (completed != stored[key])
    taken = [*plan.new, *(after for _, after in plan.edits)]
    for name, remark in (("diagnosis", "Reference diagnoses"), ("consent", "Consent")):
        told = [as_text(getattr(patient, name)) for patient in taken if name in columns]
        counts = Counter(unify([text for text in told if text])).most_common()
        plan.note(remark, [f"{text} ({count:,})" for text, count in counts])
    plan.note("These may be misspelt", _misspelt(list(stored.values()), taken))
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
    return [
        None if row in gone else stored.get(fold(code)) or offered[fold(code)]
        for row, code in enumerate(columns["study_code"])
    ]


def _misspelt(stored: list[Patient], taken: list[Patient]) -> list[str]:
    """Each new diagnosis is set beside the stored ones, and the commoner new ones."""
    known, found = list({patient.diagnosis for patient in stored}), []
    for diagnosis, _ in Counter(p.diagnosis for p in taken if p.diagnosis).most_common(MOST_LISTED):
        if meant := near_miss(diagnosis, known):
            found.append(f"'{diagnosis}' for '{meant}'")
        known.append(diagnosis)
    return found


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
