"""Plans the import of a patient list: who is new, and what it fills in for known patients."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import fold, unify
from engine.datasets.io.table import Table
from engine.lab.import_plan import Plan
from engine.records.db.keys import keys_of
from engine.records.definition import Scope, StudyDefinition
from engine.records.entries import MOST_LISTED
from engine.records.patient import (
    OF_A_WITHDRAWAL,
    PARTICULARS,
    Consent,
    Patient,
    as_text,
    in_words,
    near_miss,
)
from engine.records.store import Records
from engine.records.tombstones import CODE

_BELONG_TOGETHER = (
    {"diagnosis", "diagnosis_date", "diagnosis_source", "histology", "stage"},
    {"smoking", "pack_years"},
    {"consent", *OF_A_WITHDRAWAL},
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


def _completed(known: Patient, offered: Patient) -> tuple[Patient, list[str]]:
    """With its unknown particulars filled in; and those on which it stays in disagreement."""
    filled: dict[str, Any] = {}
    disputed = []
    for name in known.differences(offered):
        ours, theirs = (as_text(patient.value(name)) for patient in (known, offered))
        if not ours or (name in _PREVAILS and _PREVAILS[name](offered, known)):
            filled[name] = offered.value(name)
        elif theirs and fold(ours) != fold(theirs):
            disputed.append(name)
    doubtful = set().union(*(names for names in _BELONG_TOGETHER if names & set(disputed)))
    completed = known.with_values({n: value for n, value in filled.items() if n not in doubtful})
    return completed, disputed


def _titles(names: Sequence[str], definition: StudyDefinition) -> str:
    return listed(definition.title_of(name).lower() for name in names)


def _in_row(values: Mapping[str, Any]) -> Patient:
    """A date of withdrawal outweighs whatever the column of consent says."""
    patient = Patient("").with_values(values)
    return (
        replace(patient, consent=Consent.WITHDRAWN) if patient.withdrawal_date else patient
    ).checked()


def _joined(above: Patient, patient: Patient, definition: StudyDefinition) -> Patient:
    """One patient from two rows, as of two visits or treatments. The age is the first visit's."""
    joined, disputed = _completed(above, patient)
    if clashing := [name for name in disputed if name not in (*_PREVAILS, "age")]:
        field = _titles(clashing[:1], definition)
        raise UserError(Message("lab.import.clashing_rows", code=patient.study_code, field=field))
    ages = [each.age for each in (above, patient) if each.age is not None]
    return replace(joined, age=min(ages, default=None)).checked()


def plan_patients(
    records: Records, table: Table, values: Mapping[str, list[Any]], plan: Plan
) -> list[Patient | None]:
    """Returns the patient of each row, or None for one who was erased."""
    definition = records.definition()
    own = {*PARTICULARS, *(field.id for field in definition.fields_of(Scope.PATIENT, retired=True))}
    columns = {name: column for name, column in values.items() if name in own}
    stored = {fold(patient.study_code): patient for patient in records.patients.everyone()}
    offered: dict[str, Patient] = {}
    erased, gone = records.erased(), {}
    for row, number in enumerate(table.row_numbers):
        if erased.holds(CODE, columns["study_code"][row]):
            gone[row] = Message("lab.import.row", row=number)
            continue
        try:
            patient = _in_row({name: column[row] for name, column in columns.items()})
            key = fold(patient.study_code)
            if not (key in stored and stored[key].diagnosis):  # which no import changes
                patient = replace(patient, diagnosis=definition.diagnosis(patient.diagnosis))
            patient = offered[key] = (
                _joined(offered[key], patient, definition) if key in offered else patient
            )
            if key in stored:
                completed, disputed = _completed(stored[key], patient)
                if {"name", "birth_date"} & set(disputed):
                    raise UserError(Message("lab.import.other_person", patient=stored[key].title))
                completed.checked()
        except UserError as error:
            raise UserError(
                Message("lab.import.in_row", name=table.name, row=number, problem=error)
            ) from error
    plan.note("erased_patients", list(gone.values()))
    kept = []
    for key, patient in offered.items():
        if key not in stored:
            plan.new.append(patient)
            continue
        completed, disputed = _completed(stored[key], patient)
        if disputed:
            kept.append(
                Message(
                    "lab.import.with_detail",
                    name=patient.study_code,
                    detail=_titles(disputed, definition),
                )
            )
        if completed != stored[key]:
            plan.edits.append((stored[key], completed))
    _note_patients(plan, list(stored.values()), columns)
    plan.note("records_kept", kept)
    plan.note("duplicates", _duplicates(list(stored.values()), plan.new))
    return [
        None if row in gone else stored.get(fold(code)) or offered[fold(code)]
        for row, code in enumerate(columns["study_code"])
    ]


def _note_patients(plan: Plan, stored: list[Patient], fields: Collection[str]) -> None:
    """What helps a person to see that the list was read rightly."""
    taken = [*plan.new, *(after for _, after in plan.edits)]
    for name in ("diagnosis", "consent"):
        told = [in_words(getattr(patient, name)) for patient in taken if name in fields]
        counts = Counter(unify([text for text in told if text])).most_common()
        plan.note(
            name, [Message("lab.import.with_count", name=text, number=n) for text, n in counts]
        )
    plan.note("misspelt", _misspelt(stored, taken))
    if unasked := sum(patient.consent is None for patient in plan.new):
        plan.notes.append(Message("lab.import.consent_unknown", count=unasked))
    plan.note("treated", [p.study_code for p in taken if p.has_treatment and not p.treatment_start])
    plan.note("first_and_last", list(dict.fromkeys(p.title for p in taken[:2] + taken[-2:])))


def _misspelt(stored: list[Patient], taken: list[Patient]) -> list[str]:
    """Each new diagnosis is set beside the stored ones, and the commoner new ones."""
    known, found = list({patient.diagnosis for patient in stored}), list[str]()
    for diagnosis, _ in Counter(p.diagnosis for p in taken if p.diagnosis).most_common(MOST_LISTED):
        if meant := near_miss(diagnosis, known):
            found.append(Message("lab.import.misspelling", typed=diagnosis, meant=meant))
        known.append(diagnosis)
    return found


def _duplicates(stored: list[Patient], new: list[Patient]) -> list[str]:
    first: dict[tuple[object, ...], Patient] = {}
    pairs = []
    for place, patient in enumerate([*stored, *new]):
        keys = keys_of(patient.study_code, patient.name)
        signs: list[tuple[object, ...]] = [(keys["code_likeness"],)]
        signs += [(keys["name_likeness"], patient.birth_date)] * bool(patient.name)
        others = {first.setdefault(sign, patient) for sign in signs} - {patient}
        if place >= len(stored):
            pairs += [listed([patient.study_code, other.study_code]) for other in others]
    return pairs
