"""The dialog that chooses a cohort from the records, for a study or an export."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.messages import Message
from engine.base.dates import read_date
from engine.base.saving import csv_text, write_csv
from engine.lab.cohort import Cohort
from engine.lab.cohorts import CohortSummary
from gui.jobs import Job
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice, MultiChoice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form, holder, row
from gui.widgets.table import Rows


class CohortDialog(Dialog):
    chosen = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            parent, Message("patients.cohort.title"), Message("patients.cohort.compare")
        )
        self._session = session
        self._table: list[list[str]] = []
        self._diagnoses: list[str] = []
        self._counting = Job(self, self.tell)
        self.diagnoses = MultiChoice(Message("patients.cohort.all_diagnoses"))
        self.instrument = Choice(self._count)
        self.since, self.until = (
            QLineEdit(placeholderText=Message("patients.date_hint")) for _ in range(2)
        )
        self.treated = QCheckBox(Message("patients.cohort.include_treated"))
        self.everyone = QCheckBox(Message("patients.cohort.summarise_everyone"))
        self.summary, self.left_out = label(role="heading"), label(role="muted", wrap=True)
        self.table = Rows()
        self.export = button(Message("patients.cohort.export"), self._export)
        self._fields = form(
            {
                Message("patients.cohort.diagnoses"): self.diagnoses,
                Message("patients.cohort.since"): self.since,
                Message("patients.cohort.until"): self.until,
                Message("patients.cohort.instrument"): self.instrument,
            }
        )
        rule = label(Message("patients.cohort.rule"), "muted", True)
        choices = holder(column(rule, self._fields, self.treated, 6, self.left_out, STRETCH))
        choices.setFixedWidth(300)
        save = button(Message("patients.cohort.save_table"), self._save_table, "link")
        below = row(self.everyone, STRETCH, save)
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
                self.tell(str(error))
                return None
        self.tell("")
        ticked = self.diagnoses.ticked
        chosen = ticked if len(ticked) < len(self._diagnoses) else ()
        return Cohort(
            chosen, days[0], days[1], self.treated.isChecked(), self.instrument.value or ""
        )

    def _count(self) -> None:
        cohort, everyone = self._cohort(), self.everyone.isChecked()
        if not cohort:
            return

        def show(summary: CohortSummary) -> None:
            selection, diagnoses, table = summary.selection, summary.diagnoses, summary.demographics
            tests = Message("common.tests", count=len(selection.tests))
            patients = Message("common.patients", count=len(selection.patients))
            self.instrument.offer(selection.instruments, self.instrument.value)
            self.instrument.setToolTip(self.instrument.currentText())
            self._fields.setRowVisible(self.instrument, len(selection.instruments) > 1)
            self.diagnoses.offer(diagnoses, cohort.diagnoses or diagnoses)
            size = Message("patients.cohort.size", tests=tests, patients=patients)
            self.summary.setText(Message("patients.cohort.everyone") if everyone else size)
            self.left_out.setText(selection.describe_left_out())
            self._table, self._diagnoses = table, diagnoses
            self.table.show_table(table[0], table[1:] if len(table[0]) > 2 else [])
            for action in (self.confirm, self.export):
                action.setEnabled(bool(selection.tests))

        self._counting.start(lambda _: self._session.lab.cohorts.summarise(cohort, everyone), show)

    def act(self) -> None:
        if cohort := self._cohort():
            self.accept()
            self.chosen.emit(cohort)

    def _export(self) -> None:
        def done(count: int) -> None:
            self.tell(Message("patients.cohort.exported", count=count, folder=folder), "good")

        session, cohort = self._session, self._cohort()
        title, name = Message("patients.cohort.name_folder"), Message("patients.cohort.title")
        if cohort and (folder := session.files.ask_new_file(self, title, name, "")):
            self.run(partial(session.lab.cohorts.export, cohort, folder), done)

    def _save_table(self) -> None:
        title, name = Message("patients.cohort.name_table"), Message("patients.cohort.table_file")
        if path := self._session.files.ask_new_file(
            self, title, name, Message("analysis.filter.csv")
        ):
            self.run(
                lambda _: write_csv(path, csv_text(self._table)),
                lambda _: self.tell(Message("widgets.saved", path=path), "good"),
            )
