"""The use cases of studies: reading data, beginning, running, exporting and training.

A study of the records is frozen, so each later use of it asks the records again for consent.
"""

__lazy_modules__ = [
    "engine.lab.cohorts",
    "engine.lab.locked_set",
    "engine.lab.records_connection",
    "engine.models.training",
    "engine.models.transfer",
    "engine.models.transfer_set",
]

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from device.errors import UserError
from device.messages import Message, listed
from engine.base.home import Home
from engine.base.progress import Progress
from engine.base.text import fold
from engine.datasets.dataset import PATIENT_COLUMN, TEST_COLUMN, Dataset, ImportOptions, Sample
from engine.datasets.external_set import with_test_set
from engine.datasets.overview import Overview
from engine.datasets.reader import read_dataset
from engine.datasets.task import MAX_CLASSES, Task, make_task, names_within
from engine.lab.cohort import Cohort
from engine.lab.cohorts import CohortUseCases
from engine.lab.locked_set import check_unlocked, note_use
from engine.lab.records_connection import RecordsConnection
from engine.methods.options import check_settings_apply, parse_settings
from engine.models.model import Model
from engine.models.training import train
from engine.models.transfer import train_transferred
from engine.models.transfer_set import read_like_study
from engine.records.entries import NotAllowed, Role
from engine.records.patient import Consent
from engine.signals.mz_axis import used_range
from engine.studies.curves import overview_of
from engine.studies.design import Design, with_usual_preprocessing
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.listing import FROM_RECORDS, StudyEntry, list_studies
from engine.studies.splits import Scheme
from engine.studies.study import Study, open_study
from engine.studies.summary import Summary
from engine.studies.workers import Workers


@dataclass(frozen=True)
class Request:
    """The data to analyse, and how the user wants them read."""

    source: Path | Cohort
    options: ImportOptions = ImportOptions()  # noqa: RUF009 - it is frozen
    classes: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    preprocessing: tuple[str, ...] | None = None
    """Of spectra, each as NAME=VALUE. None asks for the usual."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A request's dataset and task, as far as they could be made, and the problem if any."""

    request: Request
    dataset: Dataset | None = None
    task: Task | None = None
    curves: Overview | None = None
    problem: UserError | None = None

    @property
    def shown(self) -> Dataset | None:
        return self.task.dataset if self.task else self.dataset


def read(
    connection: RecordsConnection, request: Request, earlier: Reading | None, progress: Progress
) -> Reading:
    """Files are read again only if the source or the import options changed."""
    reading = Reading(request)
    before = earlier.request if earlier else None
    same = before and (before.source, before.options) == (request.source, request.options)
    try:
        dataset = earlier.dataset if earlier and same else None
        dataset = dataset or (
            CohortUseCases(connection).read(request.source, request.options, progress)
            if isinstance(request.source, Cohort)
            else read_dataset(request.source, request.options, progress)
        )
        check_unlocked(connection, dataset)
        if request.preprocessing is None:
            usual = with_usual_preprocessing(dataset, {})
            request = replace(request, preprocessing=tuple(f"{k}={v}" for k, v in usual.items()))
        reading = Reading(request, dataset)
        reading = replace(reading, task=make_task(dataset, request.classes, request.positive))
    except UserError as error:
        reading = replace(reading, problem=error)
    if (shown := reading.shown) and len(shown.class_counts) <= MAX_CLASSES:
        try:
            settings = parse_settings(request.preprocessing or ())
            return replace(reading, curves=overview_of(shown, settings))
        except UserError as error:
            return replace(reading, task=None, curves=overview_of(shown, {}), problem=error)
    return reading


def plan_task(
    request: Request, dataset: Dataset, design: Design, second: Path | None, progress: Progress
) -> Task:
    """The classes to tell apart, with the `second` dataset if the design tests on one."""
    check_settings_apply(design.methods, dataset.kind, design.settings, design.budget)
    if second and design.validation.scheme is Scheme.SECOND_DATASET:
        mz_range = used_range(design.settings)
        dataset = with_test_set(dataset, second, request.options, progress, mz_range)
    return make_task(dataset, request.classes, request.positive)


def begin(
    home: Home, reading: Reading, design: Design, second: Path | None, progress: Progress
) -> Study:
    """Freezes a new study in the data folder. No split has run yet."""
    assert reading.dataset
    task = plan_task(reading.request, reading.dataset, design, second, progress)
    folder = home.folder("studies") / f"{datetime.now():%Y-%m-%d %H%M%S %f}"
    return begin_study(folder, str(reading.request.source), task, design)


def _is_investigator(connection: RecordsConnection) -> bool:
    return bool((account := connection.current_account()) and account.has(Role.INVESTIGATOR))


def _guard(connection: RecordsConnection, source: str) -> None:
    """A study of plain files needs no account."""
    if source == FROM_RECORDS and not _is_investigator(connection):
        raise NotAllowed(Message("accounts.study_of_records"))


def in_data_folder(connection: RecordsConnection) -> list[StudyEntry]:
    entries, sees_all = (
        list_studies(connection.home.folder("studies")),
        _is_investigator(connection),
    )
    return [entry for entry in entries if sees_all or entry.source != FROM_RECORDS]


def reopen(connection: RecordsConnection, folder: Path) -> Study:
    _guard(connection, (study := open_study(folder)).source)
    return study


def run(
    connection: RecordsConnection, study: Study, workers: Workers, progress: Progress
) -> Summary:
    """Runs the splits that the study still lacks."""
    _guard(connection, study.source)
    if study.source == FROM_RECORDS:
        _check_consent(connection, study.task.dataset)
    note_use(connection, study.task.dataset)
    return run_study(study, workers, progress)


def clear_for_export(connection: RecordsConnection, study: Study, path: Path) -> None:
    """Before anything of a study is saved to `path`, so that an erasure can name the copy."""
    _guard(connection, study.source)
    check_unlocked(connection, study.task.dataset)
    if study.source == FROM_RECORDS:
        _check_consent(connection, study.task.dataset)
        ids = {sample.metadata.get(TEST_COLUMN) for sample in study.task.dataset.samples}
        records = connection.records
        records.audit.note_export((test for test in records.tests.all() if test.id in ids), path)


def train_from(
    connection: RecordsConnection,
    summary: Summary,
    method: str,
    name: str,
    progress: Progress,
    transfer: Path | None = None,
) -> Model:
    """A model of one of the study's methods, on all of its samples and any `transfer` set."""
    study, design = summary.study, summary.study.design
    _guard(connection, study.source)
    if study.source == FROM_RECORDS:
        check_unchanged(connection, study.task.dataset)
    note_use(connection, study.task.dataset)
    settings = {k: v for k, v in design.settings.items() if k != "sensitivity" or method == "auto"}
    if transfer:
        new = read_like_study(study.task, transfer, settings, progress)
        note_use(connection, new.both.dataset)
        return train_transferred(
            study.task, new, name, method, settings, design.seed, None, progress
        )
    return train(study.task, name, method, settings, design.seed, None, progress, None, summary)


def _check_consent(connection: RecordsConnection, dataset: Dataset) -> None:
    agreed = {p.id for p in connection.records.patients.everyone() if p.consent is Consent.GIVEN}
    ours = [sample for sample in dataset.samples if not sample.held_out]
    if lacking := {s.subject for s in ours if s.metadata[PATIENT_COLUMN] not in agreed}:
        raise UserError(Message("analysis.consent_lacking", count=len(lacking)))


def check_unchanged(connection: RecordsConnection, dataset: Dataset) -> None:
    """Each sample must still be a valid test of the same patient, with the same diagnosis."""
    records, rules = connection.records, Cohort(after_treatment=True)
    valid = {t.id: t.patient for t in records.tests.all() if not rules.exclusion(t, records.demo)}

    def holds(sample: Sample) -> bool:
        patient = valid.get(sample.metadata[TEST_COLUMN])
        return (
            patient is not None
            and patient.id == sample.metadata[PATIENT_COLUMN]
            and fold(patient.diagnosis) in names_within(sample.label)
        )

    if changed := {s.subject for s in dataset.samples if not s.held_out and not holds(s)}:
        raise UserError(Message("analysis.records_changed", codes=listed(sorted(changed))))
