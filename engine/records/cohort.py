"""Which tests may teach or judge a model, as a dataset in memory or exported for research."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from device.errors import UserError
from device.recording import Recording
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, Dataset, ImportOptions, Sample
from engine.datasets.recording_file import recording_csv
from engine.datasets.recordings import gather
from engine.datasets.task import names_within
from engine.exports import csv_text
from engine.origins import is_a_breath
from engine.progress import Progress
from engine.records.entries import FiledTest
from engine.records.patient import Consent, as_text
from engine.words import fold, listed, unify

if TYPE_CHECKING:
    from engine.records.store import Records

FROM_RECORDS = "Cohort from the records"
_TEST_COLUMN = "test_id"
_SHARED_PARTICULARS = ("sex", "smoking", "pack_years", "lung_disease", "histology", "stage")


@dataclass(frozen=True)
class Cohort:
    diagnoses: tuple[str, ...] = ()
    """Empty for all."""
    since: date | None = None
    until: date | None = None
    after_treatment: bool = False
    """Also take tests from the day that treatment began, and later."""

    def __str__(self) -> str:
        """As the source of a study."""
        return FROM_RECORDS

    def objection(self, test: FiledTest, demo: bool) -> str | None:
        """Why this test is not in the cohort."""
        patient, day = test.patient, test.day
        treated = patient.treatment_start and not (day and day < patient.treatment_start)
        dated = (self.since or date.min) <= (day or date.min) <= (self.until or date.max)
        objections = {
            "voided": test.voided,
            "replayed or simulated": not is_a_breath(demo, test.origin),
            "without consent": patient.consent is not Consent.GIVEN,
            "without a reference diagnosis": not patient.diagnosis,
            "of another diagnosis": self.diagnoses
            and fold(patient.diagnosis) not in map(fold, self.diagnoses),
            "with a flawed recording": test.findings,
            "not known to be from before treatment": treated and not self.after_treatment,
            "outside the dates": not dated or (self.until and not day),
        }
        return next((objection for objection, holds in objections.items() if holds), None)


@dataclass(frozen=True)
class Selection:
    tests: list[FiledTest]
    """Oldest first."""
    left_out: Counter[str]

    def describe_left_out(self) -> str:
        counts = (f"{count:,} {why}" for why, count in self.left_out.most_common())
        return f"Tests left out: {listed(counts, 9)}." if self.left_out else ""


def select(records: Records, cohort: Cohort) -> Selection:
    judged = [(test, cohort.objection(test, records.demo)) for test in records.tests.all()]
    return Selection(
        [test for test, objection in reversed(judged) if not objection],
        Counter(objection for _, objection in judged if objection),
    )


def _samples(tests: list[FiledTest]) -> list[Sample]:
    """No name, birth date or note goes in, and operators are numbered."""
    if not tests:
        raise UserError(
            "No test qualifies. It takes a sound test of a patient with consent and a reference "
            "diagnosis."
        )
    labels = unify([test.patient.diagnosis for test in tests])
    operators = {name: n for n, name in enumerate(dict.fromkeys(t.operator for t in tests), 1)}
    counts: Counter[str] = Counter()
    samples = []
    for test, label in zip(tests, labels, strict=True):
        patient = test.patient
        counts[patient.id] += 1
        metadata = {
            PATIENT_COLUMN: patient.id,
            _TEST_COLUMN: test.id,
            "age": patient.age_on(test.day),
            **{name: getattr(patient, name) for name in _SHARED_PARTICULARS},
            "date": test.day,
            "station": test.station,
            REVISION_COLUMN: test.revision and test.revision.id,
            "operator": test.operator and f"operator {operators[test.operator]}",
            **vars(test.conditions),
        }
        texts = {name: as_text(value) for name, value in metadata.items()}
        name = f"{patient.study_code} test {counts[patient.id]}"
        samples.append(Sample(name, label, patient.study_code, texts))
    return samples


def _recordings(
    records: Records, tests: list[FiledTest], progress: Progress
) -> Iterator[Recording]:
    progress.begin("Reading", len(tests))
    for test in tests:
        yield records.tests.recording(test.id)
        progress.advance()


def read_cohort(
    records: Records, cohort: Cohort, options: ImportOptions, progress: Progress
) -> Dataset:
    """Its labels are the reference diagnoses, whatever the options say."""
    selection = select(records, cohort)
    samples = _samples(selection.tests)
    dataset = gather(samples, list(_recordings(records, selection.tests, progress)), options)
    return replace(dataset, notes=(*filter(None, [selection.describe_left_out()]), *dataset.notes))


def export_cohort(records: Records, cohort: Cohort, folder: Path, progress: Progress) -> int:
    """A dataset for `study`, whole or not at all. Returns the number of recordings."""
    tests = select(records, cohort).tests
    samples = _samples(tests)
    if folder.exists():
        raise UserError(f"{folder} exists. Name a new folder.")
    folder.mkdir(0o700)
    try:
        sheet = [["file", "label", "subject", *samples[0].metadata]]
        for sample, recording in zip(samples, _recordings(records, tests, progress), strict=True):
            name = f"{len(sheet):05}.csv"
            (folder / name).write_text(recording_csv(recording), "utf-8")
            sheet.append([name, sample.label, sample.subject, *sample.metadata.values()])
        (folder / "samples.csv").write_text(csv_text(sheet), "utf-8")
        records.audit.note_export(tests, folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return len(tests)


def check_still_holds(records: Records, dataset: Dataset) -> None:
    """A study is frozen, but consent is withdrawn and records are corrected afterwards."""
    ours = [sample for sample in dataset.samples if not sample.held_out]
    valid = {test.id: test.patient for test in select(records, Cohort(after_treatment=True)).tests}

    def holds(sample: Sample) -> bool:
        patient = valid.get(sample.metadata[_TEST_COLUMN])
        return (
            patient is not None
            and patient.id == sample.metadata[PATIENT_COLUMN]
            and fold(patient.diagnosis) in names_within(sample.label)
        )

    if changed := {s.subject for s in ours if not holds(s)}:
        raise UserError(
            f"The consent, diagnosis or tests of {listed(sorted(changed))} have changed since this "
            "study began. Choose the cohort again, and train from the new study."
        )


def note_study_export(records: Records, dataset: Dataset, path: Path) -> None:
    """So that an erasure can name what was saved from a cohort's study."""
    ids = {sample.metadata.get(_TEST_COLUMN) for sample in dataset.samples}
    records.audit.note_export((test for test in records.tests.all() if test.id in ids), path)
