"""Use cases of cohorts: summarising one, reading it for a study, and exporting it for research."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.progress import Progress
from engine.base.saving import csv_text, make_folder, write_csv
from engine.base.text import unify
from engine.datasets.dataset import Dataset, ImportOptions
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.recordings import gather_recordings
from engine.lab.cohort import Cohort, Selection
from engine.lab.demographics import demographics
from engine.lab.use_cases import UseCases
from engine.records.entries import FiledTest
from engine.records.patient import as_text


@dataclass(frozen=True)
class CohortSummary:
    selection: Selection
    diagnoses: list[str]
    """Of all patients: those that a cohort can choose from."""
    demographics: list[list[str]]


def unfinished(folder: Path) -> Path:
    """Where an export stands until it is whole."""
    return folder.with_name(f"{folder.name}.breathprint-partial")


class CohortUseCases(UseCases):
    def select(self, cohort: Cohort) -> Selection:
        return cohort.select(self._records.tests.all(), self._records.demo)

    def summarise(self, cohort: Cohort, of_everyone: bool = False) -> CohortSummary:
        """The demographics are of the cohort, or else of every registered patient."""
        records, selection = self._records, self.select(cohort)
        table = (
            demographics(records.patients.everyone(), records.tests.all()[::-1])
            if of_everyone
            else demographics(selection.patients, selection.tests)
        )
        diagnoses = list(dict.fromkeys(unify(records.patients.diagnoses())))
        return CohortSummary(selection, diagnoses, table)

    def _recordings(self, tests: list[FiledTest], progress: Progress) -> Iterator[Recording]:
        progress.begin(Message("lab.reading"), len(tests))
        for test in tests:
            yield self._records.tests.recording(test.id)
            progress.advance()

    def read(self, cohort: Cohort, options: ImportOptions, progress: Progress) -> Dataset:
        """Its labels are the reference diagnoses, whatever the options say."""
        selection = self.select(cohort)
        samples, left_out = selection.samples(), selection.describe_left_out()
        dataset = gather_recordings(
            samples, list(self._recordings(selection.tests, progress)), options
        )
        return replace(dataset, notes=(*filter(None, [left_out]), *dataset.notes))

    def export(self, cohort: Cohort, folder: Path, progress: Progress) -> int:
        """A dataset for `study`, whole or not at all. Returns the number of recordings."""
        selection = self.select(cohort)
        tests, samples = selection.tests, selection.samples()
        if folder.exists():
            raise UserError(Message("lab.folder_exists", folder=folder))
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
