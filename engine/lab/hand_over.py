"""Use cases of handing over: a patient's report, and the statistician's workbook."""

from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.base.saving import check_writable, csv_text, write_csv
from engine.base.workbook import write_workbook
from engine.lab.codebook import sheets_of
from engine.lab.study_workbook import StudyWorkbook
from engine.lab.use_cases import UseCases
from engine.records.actions import EXPORTED, PRINTED
from engine.records.audit import file_named
from engine.records.entries import Change, FiledTest, Role
from engine.records.locked_set import SetMarks, refuse_locked
from engine.records.tests import hold
from engine.reports.breath_test import breath_test_report
from engine.reports.document import Report


class HandOverUseCases(UseCases):
    """Each is audited before anything leaves, so that no kill hides a copy."""

    def report(self, test: FiledTest, named: bool, to: Path | str) -> Report:
        """For a file, or a printer by its name. Another station may have blinded or voided it."""
        self._require(Role.OPERATOR, Role.INVESTIGATOR)
        if not (current := self._records.tests.with_id(test.id)):
            raise UserError(Message("records.test_gone"))
        contents = Message("audit.report") if named else Message("audit.report_unnamed")
        with self._records.audit.acting() as act:
            refuse_locked(act, [current.patient.id])
            changed = [hold(act, current), Change(Message("audit.field.contents"), "", contents)]
            if isinstance(to, Path):
                action, where = EXPORTED, file_named(to)
            else:
                action, where = PRINTED, Change(Message("audit.field.printer"), "", to)
            act.note(action, current.patient.id, [*changed, where], test_id=test.id)
        return breath_test_report(self._view.test(current), self._records.definition(), named)

    def workbook(self, path: Path, progress: Progress) -> tuple[int, int]:
        """Returns the numbers of patients in it, and of those left out."""
        self._require(Role.INVESTIGATOR)
        check_writable(path)
        progress.begin(Message("lab.reading"), 0)
        records = self._records
        tests, everyone = records.tests.all(), records.patients.everyone()
        with records.database.reading() as connection:
            locked = SetMarks.of(connection).locked
        tests = list(map(self._view.test, tests))
        book = StudyWorkbook(records.definition(), everyone, tests, locked, records.demo)
        records.audit.note_bulk_export(Message("workbook.title"), path)
        tables = book.tables()
        rows = sum(len(entries) + len(columns) for columns, entries in tables.values())
        progress.begin(Message("workbook.writing"), rows)
        write_workbook(path, sheets_of(tables), progress)
        return len(book.patients), len(everyone) - len(book.patients)

    def note_summary(self, contents: str, path: Path) -> None:
        """Before figures that come from the records, and stand for no single patient, are saved."""
        self._require(Role.INVESTIGATOR)
        what = Change(Message("audit.field.contents"), "", contents)
        self._records.audit.note(Message("audit.summary_saved"), what, file_named(path))

    def save_demographics(self, table: list[list[str]], path: Path) -> None:
        self.note_summary(Message("audit.demographics"), path)
        write_csv(path, csv_text(table))
