"""The lab's audit trail: filtered, exported and verified."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message, listed, sentences
from engine.base.dates import read_date
from engine.lab.trail import PAGE
from engine.records.entries import Event, TrailFilter, Verdict
from gui.jobs import Job
from gui.pages.patients.picker import PatientPicker
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.history import History
from gui.widgets.inputs import Choice
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import STRETCH, card, column, row

_LONGEST_SHOWN = 500


def _in_words(verdict: Verdict) -> str:
    if verdict.breaks:
        return Message("audit.verdict.changed", breaks=listed(verdict.breaks, 4))
    parts = [Message("audit.verdict.intact", count=verdict.sealed)]
    if verdict.unsealed:
        parts.append(Message("audit.verdict.unsealed", count=verdict.unsealed))
    if verdict.compared:
        return sentences(*parts, Message("audit.verdict.compared"))
    return sentences(*parts, Message("audit.verdict.not_compared"))


class TrailDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("settings.trail_title"), Message("audit.verify"))
        self._session, self._events = session, list[Event]()
        self._listing, self._offering = Job(self, self.tell), Job(self, self.tell)
        self._typing = QTimer(self, interval=300, singleShot=True)
        self.since, self.until = (
            QLineEdit(placeholderText=Message("patients.date_hint")) for _ in range(2)
        )
        self.who, self.action = Choice(self._list), Choice(self._list)
        self.patient, self.text = PatientPicker(session), QLineEdit(clearButtonEnabled=True)
        self.history, self.count = History(of_one_patient=False), label(role="muted")
        self.history.share_width(136, 110, 84, 180, 84, 140, 130)
        self._whole = label(role="muted", wrap=True)
        self.history.chosen.connect(self._show_whole)
        self.older = button(Message("audit.older"), self._list_older, "link")
        self.export = button(Message("audit.export"), self._export)
        filters = {
            Message("audit.filter.since"): self.since,
            Message("audit.filter.until"): self.until,
            Message("patients.history.who"): self.who,
            Message("patients.history.event"): self.action,
            Message("patients.history.patient"): self.patient,
            Message("audit.filter.text"): self.text,
        }
        above = row(*(column(label(t, "muted"), w, spacing=2, grow=w) for t, w in filters.items()))
        for place, share in enumerate((2, 2, 3, 4, 4, 4)):
            above.setStretch(place, share)
        below = row(self.count, self.older, STRETCH)
        table = card(column(self.history, self._whole, grow=self.history), 6)
        self.lay_out(900, above, table, below, grow=table, others=(self.export,))
        self.resize(1240, 640)
        self.cancel.setText(Message("audit.close"))
        for each in (self.confirm, self.cancel, self.export, self.older):
            each.setAutoDefault(False)  # Enter belongs to the filters
        self.confirm.setDefault(False)
        self.text.textChanged.connect(lambda: self._typing.start())
        self.patient.changed.connect(self._typing.start)
        for signal in (
            self.since.editingFinished,
            self.until.editingFinished,
            self._typing.timeout,
        ):
            signal.connect(self._list)

    def begin(self) -> None:
        def offer(choices: tuple[list[str], list[str]]) -> None:
            self.who.offer(choices[0], self.who.value, Message("audit.filter.anyone"))
            self.action.offer(choices[1], self.action.value, Message("audit.filter.any_event"))

        self._show([])  # someone else may have signed in
        self.open()
        self._offering.start(lambda _: self._session.lab.trail.choices(), offer)
        self._list()

    def _filter(self) -> TrailFilter | None:
        try:
            typed = (field.text().strip() for field in (self.since, self.until))
            since, until = (read_date(text) if text else None for text in typed)
        except ValueError as error:
            self.tell(str(error))
            return None
        patient = self.patient.patient
        if self.patient.text().strip() and not patient:
            self.tell(Message("audit.filter.choose_patient"), "")
            return None
        self.tell("")
        patient_id, text = patient.id if patient else None, self.text.text().strip()
        return TrailFilter(since, until, self.who.value, self.action.value, patient_id, text)

    def _list(self) -> None:
        self._listing.disown()
        self._show([])
        self._list_older()

    def _list_older(self) -> None:
        def show(page: list[Event]) -> None:
            top = self.history.verticalScrollBar().value()
            self._show([*self._events, *page], len(page) == PAGE)
            self.history.doItemsLayout()
            self.history.verticalScrollBar().setValue(top)

        self.count.clear()
        if wanted := self._filter():
            after = self._events[-1] if self._events else None
            self.count.setText(Message("widgets.working"))
            self._listing.start(lambda _: self._session.lab.trail.page(wanted, after), show)

    def _show(self, events: list[Event], more: bool = False) -> None:
        self._events = events
        self.history.show_events(events)
        self._whole.hide()
        self.older.setVisible(more)
        self.count.setText(Message("audit.latest" if more else "audit.events", count=len(events)))

    def _show_whole(self, cells: list[str] | None) -> None:
        """The table cuts long values short."""
        values = (value[:_LONGEST_SHOWN] for value in (cells or [])[-2:] if value)
        show_text(self._whole, "  →  ".join(values))

    def act(self) -> None:
        def show(verdict: Verdict) -> None:
            self._list()
            self.tell(_in_words(verdict), "bad" if verdict.breaks else "good")

        self.run(self._session.lab.trail.verify, show)

    def _export(self) -> None:
        def done(_: None) -> None:
            self._list()
            self.tell(Message("widgets.saved", path=path), "good")

        session, title = self._session, Message("settings.trail_title")
        if self.job.running or not (wanted := self._filter()):
            return
        kinds = Message("widgets.workbook_files")
        if path := session.files.ask_new_file(self, title, f"{title}.xlsx", kinds):
            self.run(lambda progress: session.lab.trail.export(wanted, path, progress), done)
