"""The dialog that registers a patient."""

from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from engine.records.entries import MAX_CODE_LENGTH, MAX_NAME_LENGTH, Patient, Sex
from gui.jobs import Job
from gui.session import Session
from gui.widgets import STRETCH, button, column, form, label, restyle, row, show_text


class Registration(QDialog):
    registered = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Register a patient")
        self.setMinimumWidth(400)
        self._session = session
        self.code = QLineEdit(maxLength=MAX_CODE_LENGTH)
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH, placeholderText="Optional")
        self.sex = QComboBox()
        self.sex.addItems(["Unknown", *(sex.title() for sex in Sex)])
        self.born = QLineEdit(placeholderText="YYYY-MM-DD, optional")
        self.problem = label(wrap=True)
        restyle(self.problem, tone="bad")
        self._job = Job(self, lambda message: show_text(self.problem, message))
        self.save = button("Register", self._register, "primary")
        self.save.setDefault(True)
        fields = {
            "Study &code": self.code,
            "&Name": self.name,
            "&Sex": self.sex,
            "&Birth date": self.born,
        }
        layout = column(
            form(fields),
            self.problem,
            STRETCH,
            row(STRETCH, button("Cancel", self.reject), self.save),
        )
        layout.setContentsMargins(18, 18, 18, 18)
        self.setLayout(layout)

    def begin(self, code: str = "") -> None:
        for field in (self.name, self.born):
            field.clear()
        self.sex.setCurrentIndex(0)
        self.code.setText(code)
        self.code.setFocus()
        show_text(self.problem, None)
        self.open()

    def _register(self) -> None:
        if self._job.running:
            return
        typed = self.born.text().strip().replace("/", "-").replace(".", "-")
        try:
            born = date(*map(int, typed.split("-"))) if typed else None
        except (ValueError, TypeError, OverflowError):
            show_text(self.problem, "Write the birth date as year, month, day: 1961-04-23.")
            return
        sex = [None, *Sex][self.sex.currentIndex()]
        patient = Patient(self.code.text(), self.name.text(), sex, born)
        self._job.start(lambda _: self._session.station.records.register(patient), self._done)

    def _done(self, patient: Patient) -> None:
        self.accept()
        self.registered.emit(patient)
        self._session.records_changed.emit()
