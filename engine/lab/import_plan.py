"""A patient list, read into a plan of what it would change in the records."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from device.errors import UserError
from device.link.journal import Ticket
from device.messages import listed
from device.recording import Recording
from engine.base.text import counted, fold, unify
from engine.datasets.io.table import Table
from engine.records.db.keys import keys_of
from engine.records.entries import MOST_LISTED
from engine.records.patient import PARTICULARS, Patient, as_text, near_miss
from engine.records.tombstones import CODE

if TYPE_CHECKING:
    from engine.records.store import Records

_BELONG_TOGETHER = (
    {"diagnosis", "diagnosis_date", "diagnosis_source", "histology", "stage"},
    {"smoking", "pack_years"},
)
# Of two statements, the one that keeps more tests out of a cohort holds.
_PREVAILS: dict[str, Callable[[Patient, Patient], bool]] = {
    "consent": lambda one, other: one.objects and not other.objects,
    "treatment": lambda one, other: one.has_treatment and not other.has_treatment,
    "treatment_start": lambda one, other: bool(
        one.treatment_start and other.treatment_start
        and one.treatment_start < other.treatment_start
    ),
}  # fmt: skip


class PlannedTest(NamedTuple):
    ticket: Ticket
    recording: Recording
    age: float | None


@dataclass
class Plan:
    new: list[Patient] = field(default_factory=list)
    edits: list[tuple[Patient, Patient]] = field(default_factory=list)
    tests: list[PlannedTest] = field(default_factory=list)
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


def _completed(known: Patient, offered: Patient) -> tuple[Patient, list[str]]:
    """With its unknown particulars filled in; and those on which it stays in disagreement."""
    filled: dict[str, Any] = {}
    disputed = []
    for name in known.differences(offered):
        ours, theirs = (as_text(getattr(patient, name)) for patient in (known, offered))
        if not ours or (name in _PREVAILS and _PREVAILS[name](offered, known)):
            filled[name] = getattr(offered, name)
        elif theirs and fold(ours) != fold(theirs):
            disputed.append(name)
    doubtful = set().union(*(names for names in _BELONG_TOGETHER if names & set(disputed)))
    completed = replace(known, **{n: value for n, value in filled.items() if n not in doubtful})
    return completed, disputed


def _titles(names: Sequence[str]) -> str:
    return listed(PARTICULARS[name].title.lower() for name in names)


def _joined(above: Patient, patient: Patient) -> Patient:
    """One patient from two rows, as of two visits or treatments. The age is the first visit's."""
    joined, disputed = _completed(above, patient)
    if clashing := [name for name in disputed if name not in (*_PREVAILS, "age")]:
        raise UserError(f"{patient.study_code} stands above with another {_titles(clashing[:1])}.")
    ages = [each.age for each in (above, patient) if each.age is not None]
    return replace(joined, age=min(ages, default=None)).checked()


def plan_patients(
    records: Records, table: Table, values: Mapping[str, list[Any]], plan: Plan
) -> list[Patient | None]:
    """Returns the patient of each row, or None for one who was erased."""
    columns = {name: column for name, column in values.items() if name in PARTICULARS}
    stored = {fold(patient.study_code): patient for patient in records.patients.everyone()}
    offered: dict[str, Patient] = {}
    erased, gone = records.erased(), {}
    for row, number in enumerate(table.row_numbers):
        if erased.holds(CODE, columns["study_code"][row]):
            gone[row] = f"row {number}"
            continue
        try:
            patient = Patient(**{name: column[row] for name, column in columns.items()}).checked()
            key = fold(patient.study_code)
            patient = offered[key] = _joined(offered[key], patient) if key in offered else patient
            if key in stored:
                completed, disputed = _completed(stored[key], patient)
                if {"name", "birth_date"} & set(disputed):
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
        kept += [f"{patient.study_code} ({_titles(disputed)})"] * bool(disputed)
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
    plan.note(
        "Treated since an unknown day, so their tests count as after treatment",
        [p.study_code for p in taken if p.has_treatment and not p.treatment_start],
    )
    plan.note("First and last", list(dict.fromkeys(p.title for p in taken[:2] + taken[-2:])))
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
