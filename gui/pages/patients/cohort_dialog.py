"""Choosing a cohort from the records: who is in it, and on to a study or an export."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from engine.base.dates import read_date
from engine.base.progress import Progress
from engine.base.saving import csv_text, write_csv
from engine.base.text import counted, unify
from engine.lab.cohort import Cohort, Selection, export_cohort, select
from engine.lab.demographics import demographics
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice, Ticks
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form, holder, row
from gui.widgets.table import Rows

_RULE = (
    "A cohort holds only sound, unvoided tests of patients who have given consent and have a "
    "reference diagnosis. Enter both on the Patients page, or import them there as a patient list."
)


class CohortDialog(Dialog):
    chosen = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Cohort", "Compare methods…")
        self._session = session
        self._table: list[list[str]] = []
        self._counting = Job(self, self.tell)
        self.diagnoses = Ticks("All {}", "All")
        self.instrument = Choice(self._count)
        self.since, self.until = (QLineEdit(placeholderText="YYYY-MM-DD") for _ in range(2))
        self.treated = QCheckBox("Include tests after treatment began")
        self.everyone = QCheckBox("Summarise every registered patient instead")
        self.summary, self.left_out = label(role="heading"), label(role="muted", wrap=True)
        self.table = Rows()
        self.export = button("Export for research…", self._export)
        fields = {"Diagnoses": self.diagnoses, "Tested from": self.since, "until": self.until}
        self._fields = form({**fields, "Instrument": self.instrument})
        choices = holder(
            column(
                label(_RULE, "muted", True), self._fields, self.treated, 6, self.left_out, STRETCH
            )
        )
        choices.setFixedWidth(300)
        below = row(self.everyone, STRETCH, button("Save the table…", self._save_table, "link"))
        body = row(choices, card(column(self.summary, self.table, below)), spacing=22)
        self.lay_out(1000, body, grow=body, others=(self.export,))
        self.setMinimumHeight(580)
        for signal in (
            self.diagnoses.edited, self.since.editingFinished, self.until.editingFinished,
            self.treated.toggled, self.everyone.toggled,
        ):  # fmt: skip
            signal.connect(self._count)

    def begin(self) -> None:
        self.open()
        self._count()

    def _cohort(self) -> Cohort | None:
        days = []
        for text in (self.since.text().strip(), self.until.text().strip()):
            try:
                days.append(read_date(text) if text else None)
            except ValueError as error:
                self.tell(f"'{text[:40]}' {error}.")
                return None
        self.tell("")
        ticked = self.diagnoses.ticked
        chosen = ticked if len(ticked) < self.diagnoses.list.count() else ()
        return Cohort(
            chosen, days[0], days[1], self.treated.isChecked(), self.instrument.value or ""
        )

    def _count(self) -> None:
        cohort, everyone = self._cohort(), self.everyone.isChecked()
        if not cohort:
            return

        def work(_: Progress) -> tuple[list[str], Selection, int, list[list[str]]]:
            records = self._session.records
            selection = select(records, cohort)
            patients = list({test.patient.id: test.patient for test in selection.tests}.values())
            table = (
                demographics(records.patients.everyone(), records.tests.all()[::-1])
                if everyone
                else demographics(patients, selection.tests)
            )
            diagnoses = list(dict.fromkeys(unify(records.patients.diagnoses())))
            return diagnoses, selection, len(patients), table

        def show(
            diagnoses: list[str], selection: Selection, patients: int, table: list[list[str]]
        ) -> None:
            tests = len(selection.tests)
            self.instrument.offer(selection.instruments, self.instrument.value)
            self.instrument.setToolTip(self.instrument.currentText())
            self._fields.setRowVisible(self.instrument, len(selection.instruments) > 1)
            self.diagnoses.offer(diagnoses, cohort.diagnoses or diagnoses)
            self.summary.setText(
                "Every registered patient"
                if everyone
                else f"The cohort: {counted(tests, 'test')} of {counted(patients, 'patient')}"
            )
            self.left_out.setText(selection.describe_left_out())
            self._table = table
            self.table.show_table(table[0], table[1:] if len(table[0]) > 2 else [])
            for action in (self.confirm, self.export):
                action.setEnabled(tests > 0)

        self._counting.start(work, lambda outcome: show(*outcome))

    def act(self) -> None:
        if cohort := self._cohort():
            self.accept()
            self.chosen.emit(cohort)

    def _export(self) -> None:
        session, cohort = self._session, self._cohort()
        if cohort and (
            folder := session.files.ask_new_file(self, "Name a new folder", "Cohort", "")
        ):
            self.run(
                lambda progress: export_cohort(session.records, cohort, folder, progress),
                lambda count: self.tell(f"Saved {counted(count, 'recording')} in {folder}", "good"),
            )

    def _save_table(self) -> None:
        if path := self._session.files.ask_new_file(
            self, "Save the table", "Cohort.csv", "CSV (*.csv)"
        ):
            self.run(
                lambda _: write_csv(path, csv_text(self._table)),
                lambda _: self.tell(f"Saved {path}", "good"),
            )
