"""Tests that were recorded under a typed code which nobody had: a person says whose they are."""

from datetime import datetime

from PySide6.QtWidgets import QWidget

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
    when = f"{datetime.fromisoformat(ticket.started_at or '').astimezone():%Y-%m-%d %H:%M}"
    return [ticket.study_code or "none", when, ticket.operator]


class Unmatched(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "UnfiledTest tests", "File the test")
        self._session = session
        self.tests, self.owner = Rows("Typed code", "Tested", "Operator"), PatientPicker(session)
        self.editor = PatientEditor(session, self)
        self.editor.saved.connect(self.owner.choose)
        self.tests.chosen.connect(lambda: self.owner.choose(None))
        register = button(
            "Register…", lambda: self.editor.register(self.tests.current().ticket.study_code)
        )
        self.ask, self.discard = Ask(self), button("Discard…", self._discard)
        text = "Nobody was registered under these codes. Select a test, and say whose it is."
        self.lay_out(
            520,
            label(text, wrap=True),
            self.tests,
            row(self.owner, register),
            others=(self.discard,),
        )

    def begin(self) -> None:
        self.tests.fill(self._session.unmatched, _cells)
        self.tests.choose()
        self.tell("")
        self.open()
        self.owner.setFocus()

    def _settled(self, waiting: UnfiledTest) -> None:
        session = self._session
        session.unmatched = [each for each in session.unmatched if each.path != waiting.path]
        session.status_changed.emit()
        session.records_changed.emit()
        self.begin() if session.unmatched else self.accept()

    def act(self) -> None:
        waiting, patient, station = self.tests.current(), self.owner.patient, self._session.lab
        if patient:
            self.run(
                lambda _: station.bench.file_under(waiting, patient),
                lambda _: self._settled(waiting),
            )
        else:
            self.tell("Choose the patient, or register them.")

    def _discard(self) -> None:
        waiting = self.tests.current()
        self.ask.begin(
            "Discard the test",
            "Delete this test for good? Name nobody in the reason, which is kept for ever.",
            lambda reason, _: self._session.lab.bench.discard(waiting, reason),
            lambda _: self._settled(waiting),
        )
