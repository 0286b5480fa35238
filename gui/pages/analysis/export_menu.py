"""The Export menu of a study: tables, the figure in view, the report, and a model."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QPushButton

from device.messages import Message
from engine.base.progress import Progress
from engine.datasets.overview import Overview
from engine.lab import studies
from engine.methods.registry import method_title
from engine.models.model import Model
from engine.models.storage import model_file, save_model
from engine.records.entries import Role
from engine.reports.study import study_report
from engine.studies.listing import source_title
from engine.studies.summary import Summary
from engine.studies.tables import export_tables
from gui.jobs import Job
from gui.pages.analysis.results import Results
from gui.pages.analysis.transfer_dialog import TransferDialog
from gui.pages.models.page import MODEL_FILES
from gui.plots.export import figure_image, save_figure
from gui.reports.pdf import write_pdf
from gui.reports.study import report_figures
from gui.session import Session
from gui.widgets.banner import Banner

_TRAINING = Message("analysis.export.training")


class ExportMenu(QPushButton):
    def __init__(self, session: Session, results: Results, banner: Banner) -> None:
        super().__init__(Message("analysis.export.title"))
        self.setProperty("role", "menu")
        self._session, self._results, self._banner = session, results, banner
        self._offered: tuple[Summary, Overview] | None = None
        self.job, self._figure_job = Job(self, banner.error), Job(self, banner.error)
        menu = QMenu(self)
        self.report = menu.addAction(Message("analysis.export.report"), self._report)
        self.tables = menu.addAction(Message("analysis.export.tables"), self._tables)
        self.figure = menu.addAction(Message("analysis.export.figure"), self._figure)
        self.model = menu.addAction("", lambda: self._model(None))
        self.transfer_dialog = TransferDialog(session, results, self._transfer)
        self.transfer = menu.addAction(
            Message("analysis.export.transfer"), self.transfer_dialog.open
        )
        menu.aboutToShow.connect(self._describe)
        self.setMenu(menu)
        self.offer(None)

    def offer(self, offered: tuple[Summary, Overview] | None) -> None:
        """Only a whole study is exported, so that a part cannot pass for one."""
        self._offered = offered
        self.setEnabled(offered is not None)

    def _describe(self) -> None:
        self.figure.setEnabled(self._results.drawing() is not None)
        self.model.setText(
            Message("analysis.export.model", method=method_title(self._results.method))
        )
        for action in (self.report, self.tables, self.model, self.transfer):
            action.setEnabled(not self.job.running)

    def _ask(self, title: str, ending: str, kinds: str) -> Path | None:
        assert self._offered
        name = f"{PurePath(source_title(self._offered[0].study.source)).stem} {ending}"
        return self._session.files.ask_new_file(self, title, name, kinds)

    def _save(self, doing: str, work: Callable[[Progress], object], path: Path) -> None:
        def cleared(progress: Progress) -> None:
            studies.clear_for_export(connection, study, path)
            work(progress)

        assert self._offered
        connection, study = self._session.lab.connection, self._offered[0].study
        self._banner.tell(doing)
        self.job.start(cleared, lambda _: self._banner.tell_saved(path))

    def _tables(self) -> None:
        assert self._offered
        summary, name = self._offered[0], Message("analysis.file_name.study")
        if path := self._ask(Message("analysis.export.name_folder"), name, ""):
            doing = Message("analysis.export.writing_tables")
            self._save(doing, lambda _: export_tables(summary, path), path)

    def _figure(self) -> None:
        """It may show a patient's curves, so it is cleared like any other export."""
        if not (self._offered and (drawing := self._results.drawing())):
            return
        (title, draw), study = drawing, self._offered[0].study
        kinds, connection = Message("analysis.filter.figure"), self._session.lab.connection
        if path := self._ask(Message("analysis.export.name_figure"), f"{title}.png", kinds):
            self._figure_job.start(
                lambda _: studies.clear_for_export(connection, study, path),
                lambda _: self._banner.report_saving(path, partial(save_figure, draw)),
            )

    def _report(self) -> None:
        assert self._offered
        (summary, curves), method = self._offered, self._results.method
        name, kinds = Message("analysis.file_name.report"), Message("analysis.filter.pdf")
        if not (path := self._ask(Message("analysis.export.name_report"), name, kinds)):
            return
        waiting = list(report_figures(summary, method, curves).items())
        images: dict[str, QImage] = {}
        review = self._results.checks.reviewer(summary, method)

        def draw_next() -> None:
            """Plots belong to the window's thread, which answers between one and the next."""
            if waiting:
                title, draw = waiting.pop(0)
                images[title] = figure_image(draw)
                QTimer.singleShot(0, self, draw_next)
            else:
                self._save(Message("analysis.export.writing_report"), write, path)

        def write(progress: Progress) -> None:
            write_pdf(path, study_report(summary, method, review(progress)), images)

        self._banner.tell(Message("analysis.export.drawing"))
        QTimer.singleShot(0, self, draw_next)

    def _train(self, name: str, transfer: Path | None) -> Callable[[Progress], Model]:
        assert self._offered
        connection, summary = self._session.lab.connection, self._offered[0]
        return partial(
            studies.train_from, connection, summary, self._results.method, name, transfer=transfer
        )

    def _transfer(self, samples: Path) -> None:
        """Only a model of recordings can join the lab's."""
        assert self._offered
        if self._offered[0].study.task.dataset.grid and self._session.may(Role.INVESTIGATOR):
            self.train_for_bench(samples)
        else:
            self._model(samples)

    def _model(self, transfer: Path | None) -> None:
        name = f"{self._results.method}.bpmodel"
        if path := self._ask(Message("analysis.export.name_model"), name, MODEL_FILES):
            train = self._train(path.stem, transfer)
            self._save(_TRAINING, lambda progress: save_model(train(progress), path), path)

    def train_for_bench(self, transfer: Path | None = None) -> None:
        """The model joins the lab's, where its card is read before it is put in use."""
        name = f"{method_title(self._results.method)} {datetime.now():%Y-%m-%d %H:%M}"
        train, session = self._train(name, transfer), self._session

        def work(progress: Progress) -> str:
            return session.lab.models.add(model_file(train(progress)), name)

        def done(model_id: str) -> None:
            self._banner.clear()
            session.model_trained.emit(model_id)

        if not self.job.running:
            self._banner.tell(_TRAINING)
            self.job.start(work, done)
