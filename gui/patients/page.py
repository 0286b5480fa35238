"""The patients, each one's tests, and a test's curves and result."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from device.recording import Recording
from engine.exports import write_whole
from engine.records.entries import FiledTest, Patient
from gui.jobs import Job
from gui.patients.registration import Registration
from gui.plots.traces import Traces
from gui.result_view import ORIGIN_BADGES, ResultView, headline
from gui.session import Session
from gui.widgets import (
    STRETCH,
    Banner,
    Placeholder,
    Rows,
    button,
    card,
    column,
    holder,
    label,
    lay_out_page,
    row,
    scrolling,
)


def _test_cells(test: FiledTest) -> list[str]:
    when = f"{test.started_at.astimezone():%Y-%m-%d %H:%M}"
    return [when, headline(test)[0], ORIGIN_BADGES.get(test.origin, "instrument").capitalize()]


class PatientsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self.banner = Banner()
        self._finding, self._listing, self._loading, self._exporting = (
            Job(self, self.banner.error) for _ in range(4)
        )
        self.search = QLineEdit(
            placeholderText="Search by study code or name", clearButtonEnabled=True
        )
        self.patients = Rows("Study code", "Name")
        self.tests = Rows("Tested", "Outcome", "Source")
        self.traces, self.result = Traces(), ResultView()
        self._title, self._facts = label(role="title", wrap=True), label(role="muted")
        self._registration = Registration(session, self)
        self._empty = Placeholder()
        self._detail = QStackedWidget()
        self._detail.addWidget(card(column(self._empty)))
        self._detail.addWidget(self._test_view())
        finder = card(
            column(
                self.search, self.patients, button("Register a patient…", self._registration.begin)
            )
        )
        finder.setFixedWidth(280)
        body = row(finder, self._detail, spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))
        self.search.textChanged.connect(self._find)
        self.patients.chosen.connect(self._list_tests)
        self.tests.chosen.connect(self._load_test)
        self._registration.registered.connect(
            lambda patient: self.search.setText(patient.study_code)
        )
        session.opened.connect(lambda: self.setEnabled(True))
        session.records_changed.connect(self._find)

    def _test_view(self) -> QWidget:
        self.tests.setFixedHeight(124)
        export = button("Export recording…", self._export)
        heading = row(column(self._title, self._facts, spacing=2), STRETCH, export)
        result = card(column(scrolling(self.result)))
        result.setFixedWidth(290)
        curves = row(card(column(self.traces), 8), result, spacing=12)
        return holder(column(card(column(heading, self.tests)), curves, spacing=12, grow=curves))

    def showEvent(self, event: QShowEvent) -> None:
        self._find()

    def _find(self) -> None:
        if not (self._session.is_open and self.isVisible()):
            return
        text, before = self.search.text(), self.patients.current()

        def show(found: list[Patient]) -> None:
            self.patients.fill(found, lambda patient: [patient.study_code, patient.name])
            self.patients.choose(lambda patient: patient == before)

        self._finding.start(lambda _: self._session.station.records.find_patients(text), show)

    def _show_empty(self, title: str, hint: str) -> None:
        self._empty.say(title, hint)
        self._detail.setCurrentIndex(0)

    def _list_tests(self, patient: Patient | None) -> None:
        self._loading.disown()
        if patient is None:
            self._listing.disown()
            if self.search.text():
                self._show_empty("Nobody matches", "Try fewer letters, or register the patient.")
            else:
                self._show_empty("No patients yet", "Register one here or on the Test page.")
            return

        def show(tests: list[FiledTest]) -> None:
            self.tests.fill(tests, _test_cells)
            self.tests.choose()
            if not tests:
                self._show_empty(patient.title, "No tests yet. Start one on the Test page.")

        self._listing.start(lambda _: self._session.station.records.tests_of(patient), show)

    def _load_test(self, test: FiledTest | None) -> None:
        if test is None:
            return

        def show(recording: Recording | None) -> None:
            patient = test.patient
            self._title.setText(patient.title)
            born = f"born {patient.birth_date}" if patient.birth_date else "birth date unknown"
            self._facts.setText(f"{(patient.sex or 'sex unknown').capitalize()}, {born}")
            self.result.show_test(test)
            self.traces.setVisible(recording is not None)
            if recording:
                self.traces.show_recording(recording)
            self._detail.setCurrentIndex(1)

        # Until its own curves arrive, or if they cannot, no other test's stand under this name.
        show(None)
        self._loading.start(lambda _: self._session.station.records.recording(test.id), show)

    def _export(self) -> None:
        from engine.datasets.recording_file import recording_csv

        test, records = self.tests.current(), self._session.station.records
        name = f"{test.patient.study_code} {test.started_at.astimezone():%Y-%m-%d %H%M}.csv"
        if path := self._session.ask_new_file(self, "Export recording", name, "CSV (*.csv)"):
            self._exporting.start(
                lambda _: write_whole(path, recording_csv(records.recording(test.id))),
                lambda _: self.banner.tell(f"Saved {path}"),
            )
