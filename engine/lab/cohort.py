"""Which tests may teach or judge a model, as a dataset in memory or exported for research."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from device.errors import UserError
from device.messages import listed
from device.recording import Recording
from engine.base.origins import is_a_breath
from engine.base.progress import Progress
from engine.base.saving import csv_text, make_folder, write_csv
from engine.base.text import fold, unify
from engine.datasets.dataset import (
    PATIENT_COLUMN,
    REVISION_COLUMN,
    TEST_COLUMN,
    Dataset,
    ImportOptions,
    Sample,
)
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.recordings import gather
from engine.records.entries import FiledTest
from engine.records.patient import Consent, as_text

if TYPE_CHECKING:
    from engine.records.store import Records

FROM_RECORDS = "Cohort from the records"
_SHARED_PARTICULARS = ("sex", "smoking", "pack_years", "lung_disease", "histology", "stage")


@dataclass(frozen=True)
class Cohort:
    diagnoses: tuple[str, ...] = ()
    """Empty for all."""
    since: date | None = None
    until: date | None = None
    after_treatment: bool = False
    """Also take tests from the day that treatment began, and later."""
    instrument: str = ""
    """One of a `Selection`'s instruments; empty for that with the most tests."""

    def __str__(self) -> str:
        """As the source of a study."""
        return FROM_RECORDS

    def objection(self, test: FiledTest, demo: bool) -> str | None:
        """Why this test is not in the cohort."""
        patient, day = test.patient, test.day
        dated = (self.since or date.min) <= (day or date.min) <= (self.until or date.max)
        objections = {
            "voided": test.voided,
            "replayed or simulated": not is_a_breath(demo, test.origin),
            "without consent": patient.consent is not Consent.GIVEN,
            "without a reference diagnosis": not patient.diagnosis,
            "of another diagnosis": self.diagnoses
            and fold(patient.diagnosis) not in map(fold, self.diagnoses),
            "with a flawed recording": test.findings,
            "not known to be from before treatment": not self.after_treatment
            and not patient.is_untreated_on(day),
            "outside the dates": not dated or (self.until and not day),
        }
        return next((objection for objection, holds in objections.items() if holds), None)


@dataclass(frozen=True)
class Selection:
    tests: list[FiledTest]
    """Oldest first."""
    left_out: Counter[str]
    instruments: list[str]
    """Each set of sensors with its phases, by falling number of tests."""

    def describe_left_out(self) -> str:
        counts = (f"{count:,} {why}" for why, count in self.left_out.most_common())
        return f"Tests left out: {listed(counts, 9)}." if self.left_out else ""


def _is_from(test: FiledTest, instrument: str) -> bool:
    """An imported recording has no phases of its own."""
    phases, _, layout = instrument.rpartition(" · ")
    return test.layout == layout and test.phases in ("", phases)


def select(records: Records, cohort: Cohort) -> Selection:
    judged = [(test, cohort.objection(test, records.demo)) for test in records.tests.all()]
    sound = [test for test, objection in reversed(judged) if not objection]
    kinds = {" · ".join(filter(None, [test.phases, test.layout])) for test in sound}
    sizes = {kind: sum(_is_from(test, kind) for test in sound) for kind in sorted(kinds)}
    instruments = sorted(sizes, key=lambda kind: -sizes[kind])
    chosen = cohort.instrument if cohort.instrument in sizes else next(iter(instruments), "")
    tests = [test for test in sound if _is_from(test, chosen)]
    left_out = Counter(objection for _, objection in judged if objection)
    left_out["with other sensors or phases"] = len(sound) - len(tests)
    return Selection(tests, +left_out, instruments)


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
            TEST_COLUMN: test.id,
            "age": test.age,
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
    records.audit.note_export(tests, folder)  # first, so that no kill hides a copy
    shutil.rmtree(partial := unfinished(folder), ignore_errors=True)
    make_folder(partial)
    try:
        # With these, records that import the sheet give the same cohort.
        criteria = ["consent", *["treatment", "treatment_start"] * cohort.after_treatment]
        sheet = [["file", "label", "subject", *samples[0].metadata, *criteria]]
        recordings = _recordings(records, tests, progress)
        for test, sample, recording in zip(tests, samples, recordings, strict=True):
            name = f"{len(sheet):05}.csv"
            write_csv(partial / name, recording_csv(recording))
            sheet.append([name, sample.label, sample.subject, *sample.metadata.values()])
            sheet[-1] += [as_text(getattr(test.patient, criterion)) for criterion in criteria]
        write_csv(partial / "samples.csv", csv_text(sheet))
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return len(tests)


def unfinished(folder: Path) -> Path:
    """Where an export stands until it is whole."""
    return folder.with_name(f"{folder.name}.breathprint-partial")
