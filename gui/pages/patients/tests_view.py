"""A patient's tests, one of them with its curves and result, and what can be done with it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from device.errors import UserError
from device.recording import Recording
from engine.base.progress import Progress
from engine.base.saving import write_csv
from engine.datasets.io.recording_file import recording_csv
from engine.records.entries import FiledTest
from gui.jobs import Job
from gui.pages.patients.picker import PatientPicker
from gui.reports.breath_test import hours, traces_image, write_test_report
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.dialog import Ask
from gui.widgets.layouts import column, holder, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.result_view import ResultView, headline, source_of
from gui.widgets.table import Rows
from gui.widgets.trace_view import TraceView


def _cells(test: FiledTest) -> list[str]:
    outcome = "Voided" if test.voided else headline(test.result)[0]
    conditions = map(hours, vars(test.conditions).values())
    return [test.when, outcome, test.operator, *conditions, source_of(test)]


class TestsView(QStackedWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self._recording: Recording | None = None
        self._loading, self.job = Job(self, banner.error), Job(self, banner.error)
        self.tests = Rows("Tested", "Outcome", "Operator", "Fasting", "Cigarette", "Source")
        self.tests.setFixedHeight(112)
        self.traces, self.result, self._empty = (
            TraceView(session.memory),
            ResultView(),
            Placeholder(),
        )
        self.new_owner = PatientPicker(session)
        self.ask, self.ask_move = Ask(self), Ask(self, self.new_owner)
        self.report = button("Report as PDF…", self._report)
        actions = {
            "Export the recording…": self._export,
            "Score with the model in use": self.score_again,
            "Move to another patient…": self.move_test,
            "Void or reinstate…": self.void,
        }
        side = holder(
            column(row(self.report, menu_button("This test", actions)), scrolling(self.result))
        )
        side.setFixedWidth(290)
        left = column(self.tests, curves := holder(column(self.traces)), grow=curves)
        self.addWidget(self._empty)
        self.addWidget(holder(row(left, side, spacing=14)))
        self.tests.chosen.connect(self._load)

    def show_tests(self, tests: list[FiledTest] | None) -> None:
        """None while they are on their way."""
        before = self.tests.current()
        self._empty.say(*("No tests yet", "Start one on the Test page.") if tests == [] else ("",))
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
            self._loading.start(lambda _: self._session.records.tests.recording(test.id), show)

    def _save(
        self, title: str, kinds: str, write: Callable[[Path, FiledTest, Recording], None]
    ) -> None:
        test, recording = self.tests.current(), self._recording
        name = f"{test.patient.study_code} {test.when.replace(':', '')}.{kinds.lower()}"

        def work(path: Path, recording: Recording) -> None:
            self._session.records.audit.note_export([test], path)  # first, so no kill hides a copy
            write(path, test, recording)

        if recording and (
            path := self._session.files.ask_new_file(
                self, title, name, f"{kinds} (*.{kinds.lower()})"
            )
        ):
            self.job.start(
                lambda _: work(path, recording), lambda _: self._banner.tell(f"Saved {path}")
            )

    def _export(self) -> None:
        self._save(
            "Export the recording", "CSV", lambda path, _, r: write_csv(path, recording_csv(r))
        )

    def _report(self) -> None:
        assert self._recording
        image = traces_image(self._recording)
        self._save(
            "Save the report", "PDF", lambda path, test, _: write_test_report(path, test, image)
        )

    def _changed(self, _: object) -> None:
        self._session.records_changed.emit()

    def score_again(self) -> None:
        test = self.tests.current()
        self.job.start(lambda _: self._session.lab.scorer.score_again(test), self._changed)

    def move_test(self) -> None:
        test = self.tests.current()

        def work(reason: str, _: Progress) -> None:
            if not (patient := self.new_owner.patient):
                raise UserError("Choose the patient whose test it is.")
            self._session.records.tests.move(test, patient, reason)

        self.new_owner.choose(None)
        text = f"Whose is the test of {test.when}, now filed under {test.patient.title}?"
        self.ask_move.begin("Move the test", text, work, self._changed)
        self.new_owner.setFocus()

    def void(self) -> None:
        test = self.tests.current()
        action, effect = (
            ("Reinstate", "It will count again.")
            if test.voided
            else ("Void", "Its readings are kept, but it will count nowhere.")
        )
        self.ask.begin(
            f"{action} the test",
            f"{action} the test of {test.when}? {effect}",
            lambda reason, _: self._session.records.tests.set_voided(test, not test.voided, reason),
            self._changed,
        )
