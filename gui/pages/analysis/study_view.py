"""One study: its progress while it runs, and its results as they come."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from device.messages import Message, sentences
from engine.base.origins import is_simulated
from engine.datasets.overview import Overview
from engine.lab import studies
from engine.records.entries import Role
from engine.studies.curves import overview_of
from engine.studies.listing import source_title
from engine.studies.study import Study
from engine.studies.summary import Summary, summarise
from engine.studies.workers import Workers
from gui.jobs import Job
from gui.pages.analysis.export_menu import ExportMenu
from gui.pages.analysis.results import Results
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, card, column, row
from gui.widgets.placeholder import Placeholder


class StudyView(QWidget):
    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.study: Study | None = None
        self.summary: Summary | None = None
        self._curves: Overview | None = None
        self._workers: Workers = None
        self.banner, self.results = Banner(), Results()
        self.job, self._summarising = Job(self, self.banner.error), Job(self, self.banner.error)
        self._title, self._facts = label(role="title"), label(role="muted", wrap=True)
        self._badge, self.status = label(Message("analysis.simulated"), "badge"), label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(250)
        self.back = button(Message("analysis.back"), leave, "link")
        self.action = button("", lambda: self.job.cancel() if self.job.running else self._run())
        self.export = ExportMenu(session, self.results, self.banner)
        self.train = button("", self.export.train_for_bench, "primary")
        self._waiting, self._body = Placeholder(), QStackedWidget()
        self._body.addWidget(self._waiting)
        self._body.addWidget(self.results)
        state = column(STRETCH, self.status, self._bar, STRETCH, spacing=4)
        names = column(
            row(self.back, 6, self._title, 6, self._badge, STRETCH), self._facts, spacing=2
        )
        heading = card(
            row(names, 12, state, 8, self.action, self.export, self.train, grow=names), 12
        )
        self.setLayout(
            column(self.banner, heading, body := card(column(self._body), 12), grow=body)
        )
        self.job.watch(self._refresh, 500)
        self.results.methods.currentTextChanged.connect(self._name_method)

    def _name_method(self) -> None:
        self.train.setText(
            Message("analysis.study.train", method=self.results.methods.currentText())
        )

    def show_study(self, study: Study, workers: Workers = None, run: bool = False) -> None:
        self.study, self.summary, self._curves, self._workers = study, None, None, workers
        self._summarising.disown()
        self.banner.clear()
        self.export.offer(None)
        self._body.setCurrentIndex(0)
        self._title.setText(source_title(study.source)[:50])
        self._badge.setVisible(is_simulated(study.task.dataset.origin))
        self._show_facts()
        if run:
            self._run()
        self._refresh()

    def _show_facts(self) -> None:
        assert self.study
        study, task, design = self.study, self.study.task, self.study.design
        classes, validation = task.describe_classes(), design.validation.describe()
        data = Message("analysis.data_and_classes", data=task.dataset.describe(), classes=classes)
        plan = Message("analysis.study.design", count=len(design.methods), validation=validation)
        tested = study.describe_tested() if study.finished else ""
        self._facts.setText("\n".join([data, sentences(plan, tested)]))

    def _run(self) -> None:
        assert self.study
        work = partial(studies.run, self._session.lab.connection, self.study, self._workers)
        self.banner.clear()
        self.job.start(work, self._summarise)
        self._refresh()

    def _summarise(self, ready: Summary | None = None) -> None:
        assert self.study
        study, curves = self.study, self._curves

        def work(_: object) -> tuple[Summary, Overview]:
            dataset, settings = study.task.dataset, study.design.settings
            return ready or summarise(study), curves or overview_of(dataset, settings)

        self._summarising.start(work, self._show)

    def _show(self, shown: tuple[Summary, Overview]) -> None:
        self.summary, self._curves = shown
        self.results.show_summary(*shown)
        self._name_method()
        self._show_facts()
        self._body.setCurrentIndex(1)
        self.export.offer(shown if self.summary.complete else None)
        if not self.job.running:
            self._refresh()  # more splits may have ended meanwhile

    def _refresh(self) -> None:
        assert self.study
        study, progress = self.study, self.job.progress
        done, shown = len(study.results), len(self.summary.results) if self.summary else 0
        # A running study brings its own last summary.
        if done > shown and not self._summarising.running and not (progress and study.finished):
            self._summarise()
        if progress:
            text = progress.describe() or Message("analysis.starting")
            tone = ""
            waiting = "first_split"
            text = Message("analysis.study.finishing") if study.finished else text
        elif study.finished:
            text, tone, waiting = Message("analysis.study.finished", count=done), "good", "opening"
        else:
            text = Message("analysis.study.stopped", done=done, count=study.split_count)
            tone, waiting = "warn", "no_split"
        hint = "" if waiting == "opening" else Message(f"analysis.study.{waiting}_hint")
        self._waiting.say(Message(f"analysis.study.{waiting}"), hint)
        self.status.setText(text)
        restyle(self.status, tone=tone)
        self._bar.setRange(0, study.split_count)
        self._bar.setValue(done)
        self._bar.setVisible(not study.finished)
        self.action.setText(Message("widgets.cancel" if progress else "analysis.study.resume"))
        restyle(self.action, role="" if progress else "primary")
        self.action.setVisible(not study.finished)
        whole = bool(self.summary and self.summary.complete)
        may_train = whole and self._session.may(Role.INVESTIGATOR)
        self.train.setVisible(may_train and study.task.dataset.grid is not None)
        self.back.setEnabled(not progress)
