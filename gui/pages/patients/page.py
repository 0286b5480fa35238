"""The Patients page: the list beside one patient's record."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from device.messages import Message
from engine.lab.view import BY_DIAGNOSIS
from engine.records.entries import MOST_LISTED, Filter, Order, Role
from engine.records.patient import Patient
from gui.jobs import Job
from gui.pages.patients.cohort_dialog import CohortDialog
from gui.pages.patients.editor import PatientEditor
from gui.pages.patients.field_filter import FieldFilter
from gui.pages.patients.importer import Importer
from gui.pages.patients.record import PatientRecord
from gui.pages.patients.todo_list import TodoList
from gui.pages.patients.unmatched import UnmatchedTests
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.dialog import Ask
from gui.widgets.inputs import Choice
from gui.widgets.labels import label
from gui.widgets.layouts import card, column, lay_out_page, row
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows


class PatientsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._wanted: str | None = None
        self._typed = self._entered = False  # since the list was last filled
        self.banner = Banner()
        self._finding, self._looking_up = Job(self, self._show_outage), Job(self, self.banner.error)
        self.search = QLineEdit(placeholderText=Message("patients.search"), clearButtonEnabled=True)
        self.only, self.order = Choice(self._find), Choice(self._find)
        hidden = () if session.sees_diagnoses else (*BY_DIAGNOSIS, Order.DIAGNOSIS)
        self.only.offer({each: each.label for each in Filter if each not in hidden}, None)
        self.order.offer({each: each.label for each in Order if each not in hidden}, None)
        self.having = FieldFilter(self._find)
        self.patients = Rows(
            Message("records.field.study_code"),
            Message("records.field.name"),
            Message("patients.diagnosis"),
        )
        self._count = label(role="muted")
        self.patients.share_width(92, 126)
        self.patients.setColumnHidden(2, not session.sees_diagnoses)
        self.editor, self.importer = PatientEditor(session, self), Importer(session, self)
        self.record = PatientRecord(session, self.banner, self.editor, self.importer)
        self.cohort = CohortDialog(session, self)
        self.unmatched = UnmatchedTests(session, self)
        self.waiting = button("", self.unmatched.begin, "primary")
        self.todo_list, self.ask = TodoList(session, self), Ask(self)
        self.todo = button("", self.todo_list.begin)
        self._empty, self._detail = Placeholder(), QStackedWidget()
        self._detail.addWidget(card(column(self._empty)))
        self._detail.addWidget(self.record)
        self._lay_out()
        self.search.textChanged.connect(self._find)
        self.patients.chosen.connect(self._show)
        self.patients.activated.connect(self._enter_diagnosis)
        self.editor.saved.connect(self._keep_in_view)
        self.importer.imported.connect(self.banner.tell)
        session.replaced.connect(self.banner.clear)
        session.records_changed.connect(self._find)
        session.status_changed.connect(self._show_waiting)
        self._show_waiting()

    def _lay_out(self) -> None:
        imports = {
            Message("patients.import.list"): self.importer.ask_list,
            Message("patients.import.folder"): self.importer.ask_folder,
            Message("patients.import.archive"): self.importer.ask_archive,
            Message("patients.import.undo_last"): self.undo_import,
        }
        restrict = self._session.restrict
        cohort = button(Message("patients.ask_cohort"), self._session.cohort_wanted.emit)
        actions = row(
            restrict(button(Message("patients.ask_register"), self.editor.register), Role.OPERATOR),
            restrict(menu_button(Message("patients.import.action"), imports), Role.INVESTIGATOR),
            restrict(cohort, Role.INVESTIGATOR),
        )
        finder = card(
            column(
                self.waiting, self.todo, self.search, row(self.only, self.order), self.having,
                self.patients, self._count, actions,
            )
        )  # fmt: skip
        finder.setFixedWidth(372)
        body = row(finder, self._detail, spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def showEvent(self, event: QShowEvent) -> None:
        self._find()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.search.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._finding.running:  # as when a scanner types the code
                self._entered = True
            else:
                self._enter_diagnosis()
        elif self.search.hasFocus() and event.key() == Qt.Key.Key_Down:
            self.patients.setFocus()
        else:
            super().keyPressEvent(event)

    def _enter_diagnosis(self) -> None:
        may = self._session.may
        if (patient := self.patients.current()) and may(Role.OPERATOR, Role.INVESTIGATOR):
            self.editor.edit(patient, "diagnosis" if may(Role.INVESTIGATOR) else "study_code")

    def _show_waiting(self) -> None:
        self.having.offer(self._session.status.definition.fields)
        count = len(self._session.status.unmatched)
        self.waiting.setText(Message("patients.file_waiting", count=count))
        self.waiting.setVisible(count > 0 and self._session.may(Role.OPERATOR))
        count = len(self._session.status.todos)
        self.todo.setText(Message("patients.things_to_do", count=count))
        self.todo.setVisible(count > 0 and self._session.may(Role.ADMINISTRATOR))

    def undo_import(self) -> None:
        def done(_: None) -> None:
            self.banner.tell(Message("patients.import.undone"))
            session.records_changed.emit()

        def ask(found: tuple[str, str] | None) -> None:
            if not found:
                self.banner.tell(Message("patients.import.none_to_undo"))
                return
            text = Message("patients.import.undo_question", what=found[1])
            title, undo = Message("patients.import.undo"), session.lab.imports.undo
            self.ask.begin(title, text, lambda why, _: undo(found[0], why), done)

        session = self._session
        self._looking_up.start(lambda _: session.lab.imports.last(), ask)

    def look_up(self, study_code: str) -> None:
        self.only.setCurrentIndex(0)
        self.having.clear()
        self.search.clear()
        self.search.setText(study_code)

    def _keep_in_view(self, patient: Patient) -> None:
        if all(listed.id != patient.id for listed in self.patients.entries):
            self.only.setCurrentIndex(0)
            self.having.clear()
            self.search.setText(patient.study_code)
        self._wanted = patient.id
        self.search.selectAll()  # so that the next code can be typed at once

    def _find(self) -> None:
        if not (self._session.is_open and self.isVisible()):
            return
        text, before = self.search.text(), self.patients.current()
        only, order = Filter(self.only.value or ""), Order(self.order.value or "")
        if self.sender() is self.search:
            self._typed, self._entered = True, False

        def show(found: list[Patient]) -> None:
            # While typing, the best match leads: P1 must not leave P10 selected.
            wanted = self._wanted or (before and not self._typed and before.id)
            entered = self._entered
            self._wanted, self._typed, self._entered = None, False, False
            self.patients.fill(found, lambda p: [p.study_code, p.name, p.diagnosis])
            self.patients.choose(lambda patient: patient.id == wanted)
            cut = Message("patients.list_cut", most=MOST_LISTED)
            self._count.setText(
                Message("common.patients", count=len(found)) if len(found) < MOST_LISTED else cut
            )
            if entered:
                self._enter_diagnosis()

        find, having = self._session.lab.patients.find, self.having.having
        self._finding.start(lambda _: find(text, only, order, having=having), show)

    def _show_outage(self, message: str) -> None:
        self._entered = False
        self.patients.fill([], list)
        self._count.clear()
        self._show_empty(Message("patients.records_unreadable"), message)

    def _show_empty(self, title: str, hint: str) -> None:
        self._empty.say(title, hint)
        self._detail.setCurrentIndex(0)

    def _show(self, patient: Patient | None) -> None:
        if patient:
            self.record.show_patient(patient)
            self._detail.setCurrentIndex(1)
        elif self.search.text() or self.only.currentIndex() or self.having.having:
            self._show_empty(Message("patients.no_match"), Message("patients.no_match_hint"))
        else:
            self._show_empty(Message("patients.none_yet"), Message("patients.none_yet_hint"))
