"""A patient's tests, one of them with its curves and result, and what can be done with it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from device.messages import Message
from device.recording import Recording
from engine.base.dates import to_the_minute
from engine.base.progress import Progress
from engine.records.definition import Scope, StudyDefinition
from engine.records.entries import FiledTest, Role
from engine.reports.result_text import headline, hours, source_of
from gui.jobs import Job
from gui.pages.patients.correction import Correction
from gui.pages.patients.picker import PatientPicker
from gui.reports.breath_test import ReportDialog
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.dialog import Ask
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import column, holder, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.result_view import ResultView
from gui.widgets.table import Rows
from gui.widgets.trace_view import TraceView


def _cells(test: FiledTest) -> list[str]:
    outcome = Message("patients.test.voided") if test.voided else headline(test.result)[0]
    conditions = map(hours, vars(test.conditions).values())
    return [str(test.number), test.when, outcome, test.operator, *conditions, source_of(test)]


def _details(test: FiledTest, definition: StudyDefinition) -> str:
    known = definition.titled(Scope.TEST, test.fields) | {
        Message("records.field.room_air"): to_the_minute(test.room_air_at)
        if test.room_air_at
        else "",
        Message("records.field.note"): test.note,
    }
    return "  ·  ".join(
        Message("patients.in_field", field=title, problem=text)
        for title, text in known.items()
        if text
    )


class TestsView(QStackedWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self._recording: Recording | None = None
        self._loading, self.job = Job(self, banner.error), Job(self, banner.error)
        self.tests = Rows(
            Message("patients.test.number"),
            Message("patients.test.when"),
            Message("patients.test.outcome"),
            Message("records.field.operator"),
            Message("patients.test.fasting"),
            Message("patients.test.cigarette"),
            Message("patients.test.source"),
        )
        self.tests.setFixedHeight(112)
        self.traces = TraceView(session.memory)
        self.result, self.details = ResultView(), label(wrap=True)
        self.correction = Correction(session, self)
        self._empty = Placeholder()
        self.new_owner = PatientPicker(session)
        self.ask, self.ask_move = Ask(self), Ask(self, self.new_owner)
        self.report_dialog = ReportDialog(session, banner, self)
        self.report = button(Message("patients.test.report"), self._report)
        of_research = {
            Message("patients.test.export"): self._export,
            Message("patients.test.export_room_air"): self._export_room_air,
            Message("patients.test.score_again"): self.score_again,
        }
        actions = {
            Message("patients.test.ask_details"): lambda: self.correction.begin(
                self.tests.current()
            ),
            **session.only(of_research, Role.INVESTIGATOR),
            Message("patients.test.ask_move"): self.move_test,
            Message("patients.test.ask_void"): self.void,
        }
        menu = menu_button(Message("patients.test.menu"), actions)
        for control in (self.report, menu):
            session.restrict(control, Role.OPERATOR, Role.INVESTIGATOR)
        side = holder(column(row(self.report, menu), scrolling(self.result)))
        side.setFixedWidth(290)
        left = column(self.tests, self.details, curves := holder(column(self.traces)), grow=curves)
        self.addWidget(self._empty)
        self.addWidget(holder(row(left, side, spacing=14)))
        self.tests.chosen.connect(self._load)

    def show_tests(self, tests: list[FiledTest] | None) -> None:
        """None while they are on their way."""
        before = self.tests.current()
        empty = Message("patients.test.none_yet"), Message("patients.test.none_yet_hint")
        self._empty.say(*empty if tests == [] else [""])
        self.tests.fill(tests or [], _cells)
        self.tests.choose(lambda test: before and test.id == before.id)
        self.setCurrentIndex(bool(tests))

    def _load(self, test: FiledTest | None) -> None:
        def show(recording: Recording | None) -> None:
            self._recording = recording
            self.traces.setVisible(recording is not None)
            self.report.setEnabled(recording is not None)
            if recording:
                self.traces.show_recording(recording)

        # Until its own curves arrive, or if they cannot, no other test's stand under this name.
        show(None)
        self._loading.disown()
        if test:
            self.result.show_test(test)
            show_text(self.details, _details(test, self._session.status.definition))
            self._loading.start(lambda _: self._session.lab.tests.recording(test.id), show)

    def _save(self, title: str, suffix: str, write: Callable[[FiledTest, Path], None]) -> None:
        test, kinds = self.tests.current(), Message("analysis.filter.csv")
        name = f"{test.patient.study_code} {test.when.replace(':', '')}.{suffix}"
        if path := self._session.files.ask_new_file(self, title, name, kinds):
            self.job.start(lambda _: write(test, path), lambda _: self._banner.tell_saved(path))

    def _export(self) -> None:
        title = Message("patients.test.name_export")
        self._save(title, "csv", self._session.lab.tests.export_recording)

    def _export_room_air(self) -> None:
        if not self.tests.current().room_air_id:
            self._banner.tell(Message("patients.test.lacks_room_air"), "warn")
            return
        self._save(
            Message("records.field.room_air"), "air.csv", self._session.lab.tests.export_room_air
        )

    def _report(self) -> None:
        assert self._recording
        self.report_dialog.begin(self.tests.current(), self._recording)

    def _changed(self, _: object) -> None:
        self._session.records_changed.emit()

    def score_again(self) -> None:
        test = self.tests.current()
        self.job.start(lambda _: self._session.lab.tests.score_again(test), self._changed)

    def move_test(self) -> None:
        test = self.tests.current()

        def work(reason: str, _: Progress) -> None:
            self._session.lab.tests.move(test, self.new_owner.patient, reason)

        self.new_owner.choose(None)
        text = Message("patients.test.move_question", when=test.when, patient=test.patient.title)
        self.ask_move.begin(Message("patients.test.move"), text, work, self._changed)
        self.new_owner.setFocus()

    def void(self) -> None:
        def work(reason: str, _: Progress) -> None:
            self._session.lab.tests.set_voided(test, not test.voided, reason)

        test = self.tests.current()
        action = Message("patients.reinstate" if test.voided else "patients.void")
        text = Message(
            "patients.reinstate_question" if test.voided else "patients.void_question",
            when=test.when,
        )
        self.ask.begin(action, text, work, self._changed)
