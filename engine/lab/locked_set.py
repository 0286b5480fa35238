"""Use cases of the locked test set: putting patients aside, and opening it, once."""

__lazy_modules__ = ["engine.models.training", "engine.studies.study"]

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from device.errors import UserError
from device.messages import Message
from engine.base.dates import now
from engine.base.origins import is_a_breath
from engine.base.progress import Progress
from engine.base.text import fold, unify
from engine.datasets.dataset import PATIENT_COLUMN, Dataset
from engine.datasets.recordings import checksums_on
from engine.lab.cohort import Cohort
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.models.training import record_ids
from engine.records.audit import reason_given
from engine.records.entries import PUT_ASIDE, Change, FiledModel, FiledTest, Role
from engine.records.locked_set import SetMarks, add_mark, refuse_locked
from engine.records.patient import Consent, Patient
from engine.records.store import Records
from engine.signals.grid import Grid
from engine.studies.listing import list_studies
from engine.studies.study import open_study


@dataclass(frozen=True)
class Rule:
    """Which of the patients whom a cohort's filters match are put aside. By default, all."""

    percent: int = 100
    """Of each diagnosis, drawn by the seed."""
    seed: int = 0
    since: date | None = None
    """Only those whose first test was on this day or later."""

    def describe(self) -> str:
        if self.percent < 100:
            return Message("lab.locked.by_draw", percent=self.percent, seed=self.seed)
        if self.since:
            return Message("lab.locked.by_date", day=self.since)
        return Message("lab.locked.by_filter")

    def draw(self, stratum: Sequence[Patient]) -> list[Patient]:
        """The same codes and seed give the same patients, on any PC and in any order."""

        def lot(patient: Patient) -> bytes:
            return hashlib.sha256(f"{self.seed} {fold(patient.study_code)}".encode()).digest()

        return sorted(stratum, key=lot)[: (len(stratum) * self.percent + 50) // 100]


@dataclass(frozen=True)
class Proposal:
    """Who would be put aside."""

    rule: Rule
    patients: list[Patient]
    strata: dict[str, tuple[int, int]]
    """By diagnosis: how many would be put aside, and how many of the cohort would remain."""
    used: int
    """Passed over, since a model, study, evaluation or export has used them."""
    scored: int
    """Of `patients`, those whose result at the bench could already be seen."""
    locked: int
    """Already in the set, which they would join."""


@dataclass(frozen=True)
class _Use:
    """By what a model or a dataset knows its patients: their ids, or else their readings."""

    patient_ids: Collection[str]
    grid: Grid | None
    checksums: Collection[str]


def _use_of(dataset: Dataset) -> _Use:
    ids = {sample.metadata.get(PATIENT_COLUMN, "") for sample in dataset.samples}
    return _Use(ids, dataset.grid, set().union(*dataset.checksums() if dataset.grid else []))


def _among(
    records: Records, tests: Sequence[FiledTest], uses: Sequence[_Use], progress: Progress
) -> set[str]:
    """The ids of those of these tests' patients who have been used."""
    found = {test.patient.id for test in tests} & set().union(*(u.patient_ids for u in uses))
    by_grid = defaultdict[Grid, set[str]](set)
    for use in uses:
        if use.grid:
            by_grid[use.grid].update(use.checksums)
    progress.begin(Message("lab.reading"), len(tests))
    for test in tests if by_grid else ():
        if test.patient.id not in found:
            with suppress(UserError):  # damaged readings match nothing
                own = [records.tests.recording(test.id)]
                if any(checksums_on(grid, own) & known for grid, known in by_grid.items()):
                    found.add(test.patient.id)
        progress.advance()
    return found


def check_unlocked(connection: RecordsConnection, dataset: Dataset) -> None:
    """For frozen studies, and for files, which may be those that the records were imported from."""
    records = connection.open_records
    if not (records and dataset.grid and records.set_marks().locked):
        return
    locked = [test for test in records.tests.all() if test.locked]
    if found := _among(records, locked, [_use_of(dataset)], Progress()):
        with records.audit.acting() as act:
            refuse_locked(act, found)


def note_use(connection: RecordsConnection, dataset: Dataset) -> None:
    """Checks it too. From now on no station can put its patients aside."""
    check_unlocked(connection, dataset)
    ids = record_ids(dataset, PATIENT_COLUMN)
    if ids and (records := connection.open_records):
        records.note_use(ids)


class LockedSetUseCases(UseCases):
    def _uses(self) -> Iterator[_Use]:
        yield _Use(self._records.set_marks().used, None, ())
        for card in (model.card for model in self._records.models.all()):
            yield _Use(card.training_patients, card.grid, card.training_checksums)
        for entry in list_studies(self._connection.home.folder("studies")):
            with suppress(UserError):  # one that cannot be opened can be used for nothing
                yield _use_of(open_study(entry.folder, with_results=False).task.dataset)

    def propose(self, cohort: Cohort, rule: Rule, progress: Progress) -> Proposal:
        """Patients who are not yet fit for the cohort go too, so that none drops in later."""
        self._require(Role.INVESTIGATOR)
        if not 0 < rule.percent <= 100:
            raise UserError(Message("lab.locked.bad_share"))
        records, tests = self._records, self._records.tests.all()
        breaths = [t for t in tests if not t.locked and is_a_breath(records.demo, t.origin)]
        early = {t.patient.id for t in breaths if rule.since and (t.day or date.min) < rule.since}
        matching = {
            test.patient.id: test.patient
            for test in breaths
            if test.patient.consent is Consent.GIVEN
            and not (test.voided or test.patient.id in early or cohort.mismatch(test))
        }
        theirs = [test for test in tests if test.patient.id in matching]
        used = _among(records, theirs, list(self._uses()), progress)
        members = cohort.select(tests, records.demo).patients
        labels = unify([patient.diagnosis for patient in members])
        diagnoses = {patient.id: label for patient, label in zip(members, labels, strict=True)}
        strata: dict[str, list[Patient]] = {label: [] for label in sorted(labels)}
        for patient in matching.values():
            if patient.id not in used:
                label = diagnoses.get(patient.id) or Message("lab.locked.not_in_cohort")
                strata.setdefault(label, []).append(patient)
        drawn = {label: rule.draw(stratum) for label, stratum in strata.items()}
        patients, sizes = [each for part in drawn.values() for each in part], Counter(labels)
        scored = {t.patient.id for t in theirs if any(r.assessment.result for r in t.results)}
        return Proposal(
            rule,
            patients,
            {label: (len(part), max(sizes[label] - len(part), 0)) for label, part in drawn.items()},
            len(used),
            sum(patient.id in scored for patient in patients),
            len({test.patient.id for test in tests if test.locked}),
        )

    def put_aside(self, proposal: Proposal) -> None:
        """They join any who are locked already. Nobody leaves the set until it is opened."""
        self._require(Role.INVESTIGATOR)
        if not (ids := [patient.id for patient in proposal.patients]):
            raise UserError(Message("lab.locked.nobody"))
        action = Message("audit.put_aside")
        rule = Change(Message("audit.field.rule"), "", proposal.rule.describe())
        with self._records.audit.acting() as act:
            marks = SetMarks.held(act)
            if not (marks.used | marks.locked).isdisjoint(ids):
                raise UserError(Message("lab.locked.outdated"))
            add_mark(act, ids, PUT_ASIDE)
            act.note(action, None, [_size(ids), rule])
            for patient_id in ids:
                act.note(action, patient_id, [rule])

    def open(self, model: FiledModel | None, reason: str) -> Cohort:
        """The audit trail names the model that was frozen for it. Returns the set as a cohort."""
        self._require(Role.INVESTIGATOR)
        action, moment = Message("audit.test_set_opened"), now()
        name = f"{model.card.name} ({model.id[:12]})" if model else Message("lab.locked.no_model")
        changed = [Change(Message("audit.field.model"), "", name), reason_given(reason)]
        with self._records.audit.acting() as act:
            if not (ids := SetMarks.held(act).locked):
                raise UserError(Message("lab.locked.none_locked"))
            add_mark(act, ids, moment)
            act.note(action, None, [_size(ids), *changed])
        return Cohort(test_set=moment)


def _size(patient_ids: Collection[str]) -> Change:
    return Change(Message("audit.field.patients"), "", str(len(patient_ids)))
