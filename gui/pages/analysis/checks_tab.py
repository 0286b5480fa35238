"""A study's checks for the method in view, and those that run on request."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message
from engine.base.progress import Progress
from engine.checks.check import Check
from engine.checks.review import OptionalChecks, review_study
from engine.studies.summary import Summary
from gui.jobs import Job
from gui.widgets.buttons import button
from gui.widgets.checks_view import checks_view
from gui.widgets.inputs import read_prevalence
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, row, scrolling
from gui.widgets.placeholder import Placeholder

_SHUFFLES = 99


class ChecksTab(QWidget):
    checked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.checks: list[Check] = []
        self._case: tuple[Summary, str] | None = None
        self._area, self.status = scrolling(QWidget()), label(role="muted")
        self.job = Job(self, self.status.setText)
        self.prevalence = QLineEdit(placeholderText=Message("analysis.checks.prevalence_example"))
        self.prevalence.setFixedWidth(90)
        self.prevalence.editingFinished.connect(
            lambda: None if self.job.running else self._review()
        )
        self.permute = button(
            Message("analysis.checks.permutation"), lambda: self._review(permutations=_SHUFFLES)
        )
        self.curve = button(
            Message("analysis.checks.learning_curve"), lambda: self._review(learning_curve=True)
        )
        self.stop = button(Message("widgets.cancel"), self.job.cancel, "link")
        self._rates = holder(
            row(label(Message("analysis.checks.prevalence")), self.prevalence, label("%"))
        )
        actions = row(self._rates, STRETCH, self.status, self.stop, self.permute, self.curve)
        self.setLayout(column(self._area, actions, grow=self._area))
        self.job.watch(self._show_progress)
        self.job.cancelled.connect(self.status.clear)

    def show_method(self, summary: Summary, method: str) -> None:
        if self._case == (summary, method):
            return
        if not self._case or self._case[0] is not summary:
            self.checks = []
        self._case = summary, method
        self._rates.setVisible(summary.study.task.positive is not None)
        self.job.disown()
        doing = "working" if summary.complete else "after_last_split"
        self._area.setWidget(Placeholder(Message(f"analysis.checks.{doing}")))
        self._review()

    def reviewer(
        self, summary: Summary, method: str, **wanted: Any
    ) -> Callable[[Progress], list[Check]]:
        """The work of checking a method, at the prevalence that is typed now."""
        typed = self.prevalence.text() if summary.study.task.positive else ""
        return lambda progress: review_study(
            summary, method, OptionalChecks(read_prevalence(typed), **wanted), None, progress
        )

    def _review(self, **wanted: Any) -> None:
        def show(checks: list[Check]) -> None:
            self.checks = checks
            self.status.clear()
            self._area.setWidget(holder(column(checks_view(checks), STRETCH), 8))
            self.checked.emit()

        if self._case and self._case[0].complete:
            self.job.start(self.reviewer(*self._case, **wanted), show)
        self._show_progress()

    def _show_progress(self) -> None:
        progress = self.job.progress
        for action in (self.permute, self.curve):
            action.setEnabled(not progress and bool(self._case and self._case[0].complete))
        self.stop.setVisible(bool(progress and progress.total))
        if progress:
            self.status.setText(progress.describe())
