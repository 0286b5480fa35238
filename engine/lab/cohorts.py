"""Use cases of cohorts: summarising one, reading it for a study, and exporting it for research."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.dates import to_the_minute
from engine.base.progress import Progress
from engine.base.saving import csv_text, make_folder, write_csv
from engine.base.text import unify
from engine.datasets.dataset import Dataset, ImportOptions
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.recordings import gather_recordings
from engine.lab.cohort import IMPORTED, MEASURED, NO_TEST_SET, Cohort, Selection, instrument_of
from engine.lab.criteria import Attribute, attributes
from engine.lab.demographics import demographics
from engine.lab.use_cases import UseCases
from engine.records.db.schema import events
from engine.records.entries import FiledTest, Role
from engine.records.patient import as_text


@dataclass(frozen=True)
class Offer:
    """What a cohort's filters can choose from, each with its title."""

    diagnoses: list[str]
    instruments: dict[tuple[str, str], str]
    sources: dict[str, str]
    test_sets: dict[str, str]
    attributes: dict[Attribute, dict[str, str]]
    """With the choices of each."""


@dataclass(frozen=True)
class CohortSummary:
    selection: Selection
    offer: Offer
    demographics: list[list[str]]


def _instrument_title(station: str, name: str) -> str:
    if name:
        return Message("lab.cohort.instrument_at", name=name, station=station)
    if station:
        return Message("lab.cohort.imported_at", station=station)
    return Message("lab.cohort.instrument_unknown")


def unfinished(folder: Path) -> Path:
    """Where an export stands until it is whole."""
    return folder.with_name(f"{folder.name}.breathprint-partial")


class CohortUseCases(UseCases):
    def select(self, cohort: Cohort) -> Selection:
        self._require(Role.INVESTIGATOR)
        return cohort.select(self._records.tests.all(), self._records.demo)

    def summarise(self, cohort: Cohort, of_everyone: bool = False) -> CohortSummary:
        """The demographics are of the cohort, or else of all but the locked test set."""
        self._require(Role.INVESTIGATOR)
        records, tests = self._records, self._records.tests.all()
        selection, terms = cohort.select(tests, records.demo), records.definition().diagnoses
        if of_everyone:
            locked = records.set_marks().locked
            everyone = [each for each in records.patients.everyone() if each.id not in locked]
            table = demographics(everyone, tests[::-1], terms)
        else:
            table = demographics(selection.patients, selection.tests, terms)
        return CohortSummary(selection, self._offer([t for t in tests if not t.locked]), table)

    def _offer(self, tests: list[FiledTest]) -> Offer:
        records, sources = self._records, dict[str, str]()
        if any(test.instrument for test in tests):
            sources[MEASURED] = Message("lab.cohort.measured")
        if imported := Counter(test.import_id for test in tests if not test.instrument):
            sources[IMPORTED] = Message("lab.cohort.imported")
        imports = sa.select(events.c.id, events.c.at).where(events.c.id.in_(imported))
        for row in records.database.rows(imports.order_by(events.c.at)):
            when = to_the_minute(datetime.fromisoformat(row.at))
            sources[row.id] = Message("lab.cohort.import", when=when, count=imported[row.id])
        test_sets: dict[str, str] = {
            at: Message("lab.cohort.opened_set", when=to_the_minute(datetime.fromisoformat(at)))
            for at in sorted({test.test_set for test in tests} - {""})
        }
        return Offer(
            list(dict.fromkeys(unify(records.patients.diagnoses()))),
            {each: _instrument_title(*each) for each in sorted(set(map(instrument_of, tests)))},
            sources,
            test_sets and {NO_TEST_SET: Message("lab.cohort.no_test_set"), **test_sets},
            {attribute: attribute.choices(tests) for attribute in attributes(records.definition())},
        )

    def _recordings(self, tests: list[FiledTest], progress: Progress) -> Iterator[Recording]:
        progress.begin(Message("lab.reading"), len(tests))
        for test in tests:
            yield self._records.tests.recording(test.id)
            progress.advance()

    def read(self, cohort: Cohort, options: ImportOptions, progress: Progress) -> Dataset:
        """Its labels are the reference diagnoses, whatever the options say."""
        self._require(Role.INVESTIGATOR)
        selection = self.select(cohort)
        samples, left_out = (
            selection.samples(self._records.definition()),
            selection.describe_left_out(),
        )
        dataset = gather_recordings(
            samples, list(self._recordings(selection.tests, progress)), options
        )
        return replace(dataset, notes=(*filter(None, [left_out]), *dataset.notes))

    def export(self, cohort: Cohort, folder: Path, progress: Progress) -> int:
        """A dataset for `study`, whole or not at all. Returns the number of recordings."""
        self._require(Role.INVESTIGATOR)
        selection = self.select(cohort)
        tests, samples = selection.tests, selection.samples(self._records.definition())
        if folder.exists():
            raise UserError(Message("lab.folder_exists", folder=folder))
        self._records.note_use({test.patient.id for test in tests})
        self._records.audit.note_export(tests, folder)  # first, so that no kill hides a copy
        shutil.rmtree(partial := unfinished(folder), ignore_errors=True)
        make_folder(partial)
        try:
            # With these, records that import the sheet give the same cohort.
            criteria = ["consent", *["treatment", "treatment_start"] * cohort.after_treatment]
            sheet = [["file", "label", "subject", *samples[0].metadata, *criteria]]
            recordings = self._recordings(tests, progress)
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
