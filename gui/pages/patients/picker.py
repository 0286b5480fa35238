"""A search field that ends in one chosen patient."""

from PySide6.QtCore import QModelIndex, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from device.messages import Message
from engine.base.text import fold
from engine.records.patient import Patient
from gui.jobs import Job
from gui.session import Session

_SUGGESTIONS = 12


class PatientPicker(QLineEdit):
    changed = Signal()
    unknown = Signal()
    """Enter was pressed on text that matches nobody, or cannot be looked up."""

    def __init__(self, session: Session, may_register: bool = False) -> None:
        super().__init__(placeholderText=Message("patients.search"), clearButtonEnabled=True)
        self.patient: Patient | None = None
        self._session, self._may_register = session, may_register
        self._found: list[Patient] = []
        self._titles = QStringListModel(self)
        self._suggestions = QCompleter(self._titles, self)
        self._suggestions.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._suggestions.setWidget(self)
        self._suggestions.activated[QModelIndex].connect(  # type: ignore[index]
            lambda index: self._take(index.row())
        )
        self._job = Job(self, lambda _: session.poll())  # which says what is wrong
        self.textEdited.connect(lambda: self._search(settle=False))

    def choose(self, patient: Patient | None) -> None:
        self._job.disown()
        self._hide_suggestions()
        self.patient = patient
        self.setText(patient.title if patient else "")
        self.setCursorPosition(0)
        self.selectAll()
        self.changed.emit()

    def _take(self, place: int) -> None:
        if place < len(self._found):
            self.choose(self._found[place])
        else:
            self._hide_suggestions()
            self.unknown.emit()

    def _hide_suggestions(self) -> None:
        if popup := self._suggestions.popup():
            popup.hide()

    def _search(self, settle: bool) -> None:
        """With `settle`, the very study code is chosen at once."""
        text, session = self.text(), self._session

        def show(found: list[Patient]) -> None:
            # P1 must not pass for P10, so a part of a code is never enough.
            exact = bool(found) and fold(found[0].study_code) == fold(text)
            if settle and exact:
                self.choose(found[0])
                return
            self._found, titles = found, [patient.title for patient in found]
            if self._may_register and fold(text) and not exact:
                titles.append(Message("patients.register_code", code=text.strip()))
            self._titles.setStringList(titles)
            if found and self.hasFocus():
                self._suggestions.complete()
                if popup := self._suggestions.popup():
                    # Only what Enter would take is lit: the registration, or else nothing.
                    popup.setCurrentIndex(popup.model().index(len(found) if settle else -1, 0))
            else:
                self._hide_suggestions()
            if settle and not found:
                self.unknown.emit()

        self.patient = None
        self.changed.emit()
        if not session.outage:
            self._job.start(lambda _: session.lab.patients.find(text, limit=_SUGGESTIONS), show)
        elif settle:
            self.unknown.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self._suggestions.popup()
        listing = popup is not None and popup.isVisible()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.patient:
            if popup and listing and popup.selectionModel().hasSelection():
                self._take(popup.currentIndex().row())
            else:
                self._search(settle=True)
        elif event.key() == Qt.Key.Key_Down and not listing and not self.patient:
            self._search(settle=False)
        else:
            super().keyPressEvent(event)
