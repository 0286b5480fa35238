"""The dialog that chooses a cohort from the records, to train on, study, export or put aside."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from device.errors import UserError
from device.messages import Message
from engine.lab.cohort import Cohort, Exclusion
from engine.lab.cohorts import CohortSummary
from gui.jobs import Job
from gui.pages.patients.cohort_filters import CohortFilters
from gui.pages.patients.put_aside_dialog import PutAsideDialog
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import MultiChoice
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import STRETCH, card, column, holder, row, scrolling
from gui.widgets.table import Rows


class PositiveDialog(Dialog):
    """Asks which diagnoses a model is to detect."""

    def __init__(self, parent: QWidget) -> None:
        title = Message("patients.cohort.train")
        super().__init__(parent, title, title)
        self._diagnoses: list[str] = []
        self._train: Callable[[tuple[str, ...]], object] = lambda _: None
        self.question, self.ticks = label(wrap=True), MultiChoice(Message("analysis.data.choose"))
        self.lay_out(440, self.question, self.ticks, STRETCH)

    def begin(self, diagnoses: list[str], train: Callable[[tuple[str, ...]], object]) -> None:
        self._diagnoses, self._train = diagnoses, train
        self.ticks.single = len(diagnoses) == 2
        self.ticks.offer(diagnoses, ())
        self.question.setText(
            Message("patients.cohort.ask_positive")
            if self.ticks.single
            else Message("patients.cohort.ask_positives")
        )
        self.tell("")
        self.open()

    def act(self) -> None:
        if ticked := self.ticks.ticked:
            self.accept()
            self._train(ticked if len(ticked) < len(self._diagnoses) else ())
        else:
            self.tell(Message("patients.cohort.positive_needed"))


class CohortDialog(Dialog):
    chosen = Signal(object)

    def __init__(self, session: Session, parent: QWidget, only_action: str = "") -> None:
        """With `only_action`, it does nothing but choose a cohort for that."""
        train = Message("patients.cohort.train")
        super().__init__(parent, Message("patients.cohort.title"), only_action or train)
        self._session, self._only_chooses = session, bool(only_action)
        self._table: list[list[str]] = []
        self._counted: CohortSummary | None = None
        self._counting = Job(self, self.tell)
        self.filters, self.aside = CohortFilters(), PutAsideDialog(session, self)
        self.positive = PositiveDialog(self)
        self.everyone = QCheckBox(Message("patients.cohort.summarise_everyone"))
        self.summary, self.left_out = label(role="heading"), label(role="muted", wrap=True)
        self.table = Rows()
        self.put_aside = self._action(Message("patients.cohort.put_aside"), self.aside.begin)
        self.export = self._action(Message("patients.cohort.export"), self._export)
        self.compare = self._action(Message("patients.cohort.compare"), self._choose)
        rule = label(Message("patients.cohort.rule"), "muted", True)
        hint = Message("patients.cohort.aside_first")
        parts = column(rule, self.filters, label(hint, "muted", True), grow=self.filters)
        choices = scrolling(holder(parts))
        choices.setFixedWidth(320)
        save = button(Message("patients.cohort.save_table"), self._save_table, "link")
        below = row(self.everyone, STRETCH, save)
        body = row(
            choices, card(column(self.summary, self.left_out, self.table, below)), spacing=22
        )
        others = (self.put_aside, self.export, self.compare)
        self.lay_out(1040, body, grow=body, others=others)
        self.setMinimumHeight(600)
        for action in others:
            action.setVisible(not only_action)
        self.confirm.setDefault(False)  # Enter in a filter must not start the training
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.job.watch(self._enable)
        for signal in (self.filters.edited, self.everyone.toggled, self.aside.accepted):
            signal.connect(self._count)

    def _action(self, text: str, act: Callable[[Cohort], object]) -> QPushButton:
        return button(text, lambda: (cohort := self._cohort()) and act(cohort))

    def begin(self) -> None:
        self._counted = None
        self.summary.setText(Message("window.loading"))
        self.left_out.clear()
        self.table.show_table([], [])
        self._enable()
        self.open()
        self._count()

    def _cohort(self) -> Cohort | None:
        try:
            self.tell("")
            return self.filters.cohort()
        except UserError as error:
            self.tell(str(error))
            return None

    def _enable(self) -> None:
        has_tests = bool(self._counted and self._counted.selection.tests)
        for action in (self.confirm, self.export, self.compare):
            action.setEnabled(has_tests and not self.job.running)
        for part in (self.put_aside, self.filters):
            part.setEnabled(bool(self._counted) and not self.job.running)

    def _count(self) -> None:
        cohort, everyone = self._cohort(), self.everyone.isChecked()
        if not cohort:
            return

        def show(summary: CohortSummary) -> None:
            selection, table = summary.selection, summary.demographics
            tests = Message("common.tests", count=len(selection.tests))
            patients = Message("common.patients", count=len(selection.patients))
            self.filters.offer(summary, cohort)
            size = Message("patients.cohort.size", tests=tests, patients=patients)
            if everyone and Exclusion.LOCKED in selection.left_out:
                size = Message("patients.cohort.all_but_locked")
            elif everyone:
                size = Message("patients.cohort.everyone")
            self.summary.setText(size)
            show_text(self.left_out, selection.describe_left_out())
            self._table, self._counted = table, summary
            self.table.show_table(table[0], table[1:] if len(table[0]) > 2 else [])
            self._enable()

        self._counting.start(lambda _: self._session.lab.cohorts.summarise(cohort, everyone), show)

    def _choose(self, cohort: Cohort) -> None:
        self.accept()
        self.chosen.emit(cohort)

    def act(self) -> None:
        if (cohort := self._cohort()) and self._only_chooses:
            self._choose(cohort)
        elif cohort:
            training = self._session.lab.training
            self.run(lambda _: training.open_question(cohort), partial(self._ask_positive, cohort))

    def _ask_positive(self, cohort: Cohort, diagnoses: list[str]) -> None:
        if diagnoses:
            self.positive.begin(diagnoses, partial(self._train, cohort))
        else:
            self._train(cohort, ())

    def _train(self, cohort: Cohort, positive: tuple[str, ...]) -> None:
        def done(model_id: str) -> None:
            self.accept()
            self._session.model_trained.emit(model_id)

        self.run(partial(self._session.lab.training.train, cohort, positive), done)
        self._enable()

    def _export(self, cohort: Cohort) -> None:
        def done(count: int) -> None:
            self.tell(Message("patients.cohort.exported", count=count, folder=folder), "good")

        session = self._session
        title, name = Message("patients.cohort.name_folder"), Message("patients.cohort.title")
        if folder := session.files.ask_new_file(self, title, name, ""):
            self.run(partial(session.lab.cohorts.export, cohort, folder), done)

    def _save_table(self) -> None:
        title, name = Message("patients.cohort.name_table"), Message("patients.cohort.table_file")
        if path := self._session.files.ask_new_file(
            self, title, name, Message("analysis.filter.csv")
        ):
            self.run(
                lambda _: self._session.lab.hand_over.save_demographics(self._table, path),
                lambda _: self.tell(Message("widgets.saved", path=path), "good"),
            )
