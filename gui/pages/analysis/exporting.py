"""The Export menu of a study: tables, the figure in view, the report, and a model."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QPushButton

from engine.base.progress import Progress
from engine.checks.review import Wishes, review_study
from engine.datasets.overview import Overview
from engine.lab import studies
from engine.methods.names import method_title
from engine.models.model import Model
from engine.models.storage import model_file, save_model
from engine.studies.summary import Summary
from engine.studies.tables import export_tables
from gui.jobs import Job
from gui.pages.analysis.results import Results
from gui.pages.models.page import MODEL_FILES
from gui.plots.export import figure_image, save_figure
from gui.reports.study import report_figures, write_report
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.inputs import read_prevalence

_TRAINING = "Validating and training the model on all of the study's samples…"


class ExportMenu(QPushButton):
    def __init__(self, session: Session, results: Results, banner: Banner) -> None:
        super().__init__("Export")
        self.setProperty("role", "menu")
        self._session, self._results, self._banner = session, results, banner
        self._offered: tuple[Summary, Overview] | None = None
        self.job = Job(self, banner.error)
        menu = QMenu(self)
        self.report = menu.addAction("Report as PDF…", self._report)
        self.tables = menu.addAction("Study folder with CSV tables…", self._tables)
        self.figure = menu.addAction("This figure as PNG or SVG…", self._figure)
        self.model = menu.addAction("", self._model)
        menu.aboutToShow.connect(self._describe)
        self.setMenu(menu)
        self.offer(None)

    def offer(self, offered: tuple[Summary, Overview] | None) -> None:
        """Only a whole study is exported, so that a part cannot pass for one."""
        self._offered = offered
        self.setEnabled(offered is not None)

    def _describe(self) -> None:
        self.figure.setEnabled(self._results.drawing() is not None)
        self.model.setText(f"Train and save {method_title(self._results.method)}…")
        for action in (self.report, self.tables, self.model):
            action.setEnabled(not self.job.running)

    def _ask(self, title: str, ending: str, kinds: str) -> Path | None:
        assert self._offered
        name = f"{PurePath(studies.source_title(self._offered[0].study.source)).stem} {ending}"
        return self._session.files.ask_new_file(self, title, name, kinds)

    def _save(self, doing: str, work: Callable[[Progress], object], path: Path) -> None:
        def cleared(progress: Progress) -> None:
            studies.clear_for_export(keeper, study, path)
            work(progress)

        assert self._offered
        keeper, study = self._session.lab.keeper, self._offered[0].study
        self._banner.tell(doing)
        self.job.start(cleared, lambda _: self._banner.tell_saved(path))

    def _tables(self) -> None:
        assert self._offered
        summary = self._offered[0]
        if path := self._ask("Name a new folder for the study", "study", ""):
            self._save("Writing the tables…", lambda _: export_tables(summary, path), path)

    def _figure(self) -> None:
        drawing = self._results.drawing()
        if drawing and (
            path := self._ask("Export the figure", f"{drawing[0]}.png", "PNG (*.png);;SVG (*.svg)")
        ):
            self._banner.report_saving(path, partial(save_figure, drawing[1]))

    def _report(self) -> None:
        assert self._offered
        (summary, curves), method = self._offered, self._results.method
        if not (path := self._ask("Export the report", "report.pdf", "PDF (*.pdf)")):
            return
        waiting = list(report_figures(summary, method, curves).items())
        images: dict[str, QImage] = {}
        prevalence = self._results.checks.prevalence.text()

        def draw_next() -> None:
            """Plots belong to the window's thread, which answers between one and the next."""
            if waiting:
                title, draw = waiting.pop(0)
                images[title] = figure_image(draw)
                QTimer.singleShot(0, self, draw_next)
            else:
                self._save("Writing the report…", write, path)

        def write(_: Progress) -> None:
            wishes = Wishes(read_prevalence(prevalence) if summary.study.task.positive else None)
            write_report(path, summary, method, review_study(summary, method, wishes), images)

        self._banner.tell("Drawing the figures…")
        QTimer.singleShot(0, self, draw_next)

    def _train(self, name: str) -> Callable[[Progress], Model]:
        assert self._offered
        keeper, summary = self._session.lab.keeper, self._offered[0]
        return partial(studies.train_from, keeper, summary, self._results.method, name)

    def _model(self) -> None:
        name = f"{self._results.method}.bpmodel"
        if path := self._ask("Save the model", name, MODEL_FILES):
            train = self._train(path.stem)
            self._save(_TRAINING, lambda progress: save_model(train(progress), path), path)

    def train_for_bench(self) -> None:
        """The model joins the lab's, where its card is read before it is put in use."""
        name = f"{method_title(self._results.method)} {datetime.now():%Y-%m-%d %H:%M}"
        train, session = self._train(name), self._session

        def work(progress: Progress) -> str:
            return session.lab.scorer.add_model(model_file(train(progress)), name)

        def done(model_id: str) -> None:
            self._banner.clear()
            session.model_trained.emit(model_id)

        if not self.job.running:
            self._banner.tell(_TRAINING)
            self.job.start(work, done)
