"""Importing patients or recordings: what would change is shown before anything does."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.progress import Progress
from engine.records.patient import Patient
from gui.dialog import Dialog
from gui.session import Session
from gui.widgets import STRETCH, column, holder, label, scrolling

if TYPE_CHECKING:
    from engine.records.patient_list import Plan

_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xls *.ods);;All files (*)"


class Importer(Dialog):
    imported = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Import", "Import")
        self._session = session
        self._plan: Plan | None = None
        self.summary, self.notes = label(role="heading", wrap=True), label(wrap=True)
        notes = scrolling(holder(column(self.notes, STRETCH)))
        self.lay_out(640, self.summary, notes, grow=notes)
        self.setMinimumHeight(380)

    def ask_list(self) -> None:
        self.read(self._session.files.ask_file(self, "Patient list", _TABLES))

    def ask_folder(self) -> None:
        self.read(self._session.files.ask_folder(self, "Recordings with a samples.csv"))

    def ask_zip(self) -> None:
        self.read(
            self._session.files.ask_file(self, "Recordings with a samples.csv", "Zip (*.zip)")
        )

    def ask_files(self, patient: Patient) -> None:
        def plan(progress: Progress) -> Plan:
            from engine.records.importing import plan_files

            return plan_files(self._session.records, paths, patient, progress)

        if paths := self._session.files.ask_files(
            self, f"Recordings of {patient.study_code}", _TABLES
        ):
            self._begin(plan)

    def read(self, path: Path | None) -> None:
        def plan(progress: Progress) -> Plan:
            from engine.records.importing import plan_import

            assert path
            return plan_import(self._session.records, path, progress)

        if path:
            self._begin(plan)

    def _begin(self, make_plan: Callable[[Progress], Plan]) -> None:
        def show(plan: Plan) -> None:
            self._plan = plan
            self.summary.setText(f"This brings {plan.describe()}.")
            self.notes.setText("\n\n".join(plan.notes))
            self.confirm.setEnabled(not plan.is_empty)

        self._plan = None
        self.summary.setText("Nothing is imported yet.")
        self.notes.clear()
        self.confirm.setEnabled(False)
        self.open()
        self.run(make_plan, show)

    def act(self) -> None:
        from engine.records.importing import carry_out

        def done(_: None) -> None:
            self.accept()
            self.imported.emit(f"Imported {description}.")
            self._session.records_changed.emit()

        plan = self._plan
        assert plan
        description = plan.describe()
        self.run(lambda progress: carry_out(self._session.records, plan, progress), done)
