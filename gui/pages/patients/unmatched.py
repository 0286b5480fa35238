"""The dialog that files tests whose typed study code matched nobody."""

from datetime import datetime

from PySide6.QtWidgets import QWidget

from device.messages import Message
from engine.base.dates import to_the_minute
from engine.lab.unfiled_tests import UnfiledTest
from gui.pages.patients.editor import PatientEditor
from gui.pages.patients.picker import PatientPicker
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask, Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import row
from gui.widgets.table import Rows


def _cells(waiting: UnfiledTest) -> list[str]:
    ticket = waiting.ticket
    when = to_the_minute(datetime.fromisoformat(ticket.started_at or ""))
    return [ticket.study_code or Message("patients.no_code"), when, ticket.operator]


class UnmatchedTests(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            parent, Message("patients.unmatched.title"), Message("patients.unmatched.file")
        )
        self._session = session
        self.tests = Rows(
            Message("patients.unmatched.typed_code"),
            Message("patients.test.when"),
            Message("records.field.operator"),
        )
        self.owner = PatientPicker(session)
        self.editor = PatientEditor(session, self)
        self.editor.saved.connect(self.owner.choose)
        self.tests.chosen.connect(lambda: self.owner.choose(None))
        register = button(
            Message("patients.ask_register"),
            lambda: self.editor.register(self.tests.current().ticket.study_code),
        )
        self.ask = Ask(self)
        self.discard = button(Message("patients.unmatched.ask_discard"), self._discard)
        hint = label(Message("patients.unmatched.hint"), wrap=True)
        self.lay_out(520, hint, self.tests, row(self.owner, register), others=(self.discard,))

    def begin(self) -> None:
        self.tests.fill(self._session.status.unmatched, _cells)
        self.tests.choose()
        self.tell("")
        self.open()
        self.owner.setFocus()

    def _settled(self, waiting: UnfiledTest) -> None:
        session = self._session
        status = session.status
        status.unmatched = [each for each in status.unmatched if each.path != waiting.path]
        session.status_changed.emit()
        session.records_changed.emit()
        self.begin() if session.status.unmatched else self.accept()

    def act(self) -> None:
        waiting, patient, lab = self.tests.current(), self.owner.patient, self._session.lab
        if patient:
            self.run(
                lambda _: lab.bench.file_under(waiting, patient), lambda _: self._settled(waiting)
            )
        else:
            self.tell(Message("patients.unmatched.choose_patient"))

    def _discard(self) -> None:
        waiting = self.tests.current()
        self.ask.begin(
            Message("patients.unmatched.discard"),
            Message("patients.unmatched.discard_question"),
            lambda reason, _: self._session.lab.bench.discard(waiting, reason),
            lambda _: self._settled(waiting),
        )
