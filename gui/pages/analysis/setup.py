"""The set-up of a study: a preview of the data beside the forms."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.errors import Question, UserError
from device.messages import Message
from engine.base.origins import is_simulated
from engine.base.text import describe_classes
from engine.datasets.many_files import UnreadableFiles
from engine.lab import studies
from engine.lab.cohort import Cohort
from engine.lab.studies import Reading, Request
from engine.methods.pipelines import default_settings
from engine.reports.document import Table
from engine.studies.listing import source_title
from gui.jobs import Job, window_message
from gui.pages.analysis.data_form import DataForm
from gui.pages.analysis.design_form import DesignForm
from gui.pages.analysis.sample_browser import SampleBrowser
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import STRETCH, card, column, holder, row, scrolling
from gui.widgets.placeholder import Placeholder

_HEADINGS: list[str] = [
    Message("analysis.setup.sample"),
    Message("analysis.data.label"),
    Message("analysis.data.subject"),
]


class Setup(QWidget):
    begun = Signal(object, object)
    """A frozen study, and the workers to run it on."""

    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.reading: Reading | None = None
        self.banner = Banner()
        self._reading_job = Job(self, self.banner.error)
        self._freezing = Job(self, self.banner.error)
        self.data_form, self.design_form = DataForm(), DesignForm(session)
        self.skip = button(
            Message("analysis.setup.skip_unreadable"), self.data_form.skip_unreadable, "primary"
        )
        self.skip.hide()
        self.run = button(Message("analysis.setup.run"), self._run, "primary")
        self.run.setMinimumHeight(38)
        self._title, self.facts = label(role="title"), label(wrap=True)
        self._badge = label(Message("analysis.simulated"), "badge")
        self.notes = label(role="muted", wrap=True)
        self.browser = SampleBrowser(300)
        self._waiting = Placeholder("", "", self.skip)
        self._preview = QStackedWidget()
        self._notes_area = scrolling(holder(column(self.notes, STRETCH)))
        self._notes_area.setMaximumHeight(64)
        self._preview.addWidget(self._waiting)
        self._preview.addWidget(
            holder(column(self.facts, self._notes_area, self.browser, spacing=4, grow=self.browser))
        )
        caption = label(Message("analysis.setup.data"), "caption")
        forms = scrolling(
            holder(column(caption, self.data_form, 4, self.design_form, STRETCH, spacing=6))
        )
        side = card(column(forms, self.run, grow=forms))
        side.setFixedWidth(372)
        back = button(Message("analysis.back"), leave, "link")
        heading = row(back, 6, self._title, STRETCH, column(STRETCH, self._badge, STRETCH))
        body = row(card(column(heading, self._preview, grow=self._preview)), side, spacing=12)
        self.setLayout(column(self.banner, body, grow=body))
        self.data_form.requested.connect(self._read)
        for job in (self._reading_job, self._freezing):
            job.watch(self._show_progress)

    def open_source(self, source: Path | Cohort) -> None:
        self._title.setText(source_title(str(source))[:70])
        self.show_reading(Reading(Request(source)))
        self._read(Request(source))

    def _read(self, request: Request) -> None:
        work = partial(studies.read, self._session.lab.connection, request, self.reading)
        self._reading_job.start(work, self.show_reading)
        self._show_progress()

    def _show_progress(self) -> None:
        progress = self._reading_job.progress or self._freezing.progress
        self.run.setEnabled(not progress and bool(self.reading and self.reading.task))
        doing = Message("analysis.setup.reading" if progress else "analysis.setup.run")
        self.run.setText(Message("analysis.starting") if self._freezing.running else doing)
        unreadable = bool(self.reading and isinstance(self.reading.problem, UnreadableFiles))
        self.skip.setVisible(unreadable and not progress)
        if progress:
            self._waiting.say(Message("analysis.setup.reading"), progress.describe())
        else:
            why = "unreadable" if unreadable else "nothing"
            self._waiting.say(
                Message(f"analysis.setup.{why}"), Message(f"analysis.setup.{why}_hint")
            )

    def show_reading(self, reading: Reading) -> None:
        self.reading, dataset = reading, reading.shown
        problem = reading.problem
        message = (window_message(problem) or "") if problem else ""
        self.banner.tell(message, "warn" if isinstance(problem, Question) else "bad")
        self.data_form.show_reading(reading)
        self._badge.setVisible(bool(dataset and is_simulated(dataset.origin)))
        self._preview.setCurrentIndex(reading.curves is not None)
        if not dataset or not reading.curves:
            return
        self.design_form.adapt_to(dataset, default_settings(dataset.kind))
        classes = describe_classes(
            dataset.class_counts, reading.task.positive if reading.task else None
        )
        self.facts.setText(
            Message("analysis.data_and_classes", data=dataset.describe(), classes=classes)
            if classes
            else Message("analysis.data_without_labels", data=dataset.describe())
        )
        show_text(self.notes, "\n".join(dataset.all_notes()))
        self._notes_area.setFixedHeight(min(len(dataset.all_notes()), 3) * 20)
        rows = [[sample.name, sample.label, sample.subject] for sample in dataset.samples]
        self.browser.show_samples(dataset, reading.curves, Table(_HEADINGS, rows), range(len(rows)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (self.skip if self.skip.isVisible() else self.run).click()
        else:
            super().keyPressEvent(event)

    def _run(self) -> None:
        assert self.reading
        try:
            design = self.design_form.design(self.reading.request.preprocessing or ())
        except UserError as error:
            self.banner.error(str(error))
            return
        second = self.design_form.second
        freeze = partial(studies.begin, self._session.home, self.reading, design, second)
        self.banner.clear()
        self._freezing.start(freeze, lambda study: self.begun.emit(study, self.design_form.workers))
        self._show_progress()
