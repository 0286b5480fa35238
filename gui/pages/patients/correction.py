"""The dialog that corrects a filed test's values, conditions, note and room air."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from device.link.journal import Conditions
from device.messages import Message
from engine.records.definition import LONGEST_NOTE, Scope
from engine.records.entries import FiledTest
from engine.records.patient import as_text
from gui.jobs import Job
from gui.pages.patients.value_inputs import (
    ValueInputs,
    hours_in,
    hours_input,
    offer,
    set_text,
    text_of,
)
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, form, scrolling, show_form, tab_through


class Correction(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        title = Message("patients.test.details_title")
        super().__init__(parent, title, Message("patients.save"))
        self._session, self._listing = session, Job(self, self.tell)
        self._test: FiledTest | None = None
        self._title, self._area = label(role="heading", wrap=True), scrolling(QWidget())
        self.hours = {name: hours_input() for name in vars(Conditions())}
        self.note, self.room_air = QLineEdit(maxLength=LONGEST_NOTE), QComboBox()
        self.reason = QLineEdit(placeholderText=Message("patients.reason_for_change"))
        self.values = ValueInputs(self, self.reason.setFocus)
        rows = {Message(f"records.field.{name}"): each for name, each in self.hours.items()}
        others = {
            Message("records.field.room_air"): self.room_air,
            Message("records.field.note"): self.note,
            Message("audit.field.reason"): self.reason,
        }
        self.lay_out(520, self._title, self._area, form({**rows, **others}, 150), STRETCH)

    def begin(self, test: FiledTest) -> None:
        def show(runs: dict[str, str]) -> None:
            offer(self.room_air, runs, Message("patients.test.no_room_air"))
            set_text(self.room_air, test.room_air_id or "")
            self.reason.clear()
            self.tell("")
            self.adjustSize()
            self.open()
            self.note.setFocus()

        self._test, self.values.day = test, test.day
        self._title.setText(
            Message(
                "patients.test.which",
                number=test.number,
                patient=test.patient.title,
                when=test.when,
            )
        )
        fields = self._session.status.definition.fields_of(Scope.TEST, retired=True)
        asked = (field for field in fields if not field.retired or field.id in test.fields)
        show_form(self._area, self.values.build(asked), 150)
        tab_through(self.confirm, *self.values.inputs.values(), *self.hours.values(), self.room_air)
        tab_through(self.room_air, self.note, self.reason)
        self.values.show(test.fields)
        for name, widget in self.hours.items():
            widget.setText(as_text(getattr(test.conditions, name)))
        self.note.setText(test.note)
        self.room_air.clear()
        self._listing.start(lambda _: self._session.lab.tests.room_air_for(test), show)

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            self._session.records_changed.emit()

        assert self._test
        before, reason = self._test, self.reason.text()
        after = replace(
            before,
            fields={**before.fields, **self.values.values},
            conditions=Conditions(*map(hours_in, self.hours.values())),
            note=self.note.text(),
            room_air_id=text_of(self.room_air) or None,
        )
        self.run(lambda _: self._session.lab.tests.correct(before, after, reason), done)
