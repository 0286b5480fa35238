"""Scores files with a saved model, as `predict` does."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from device.messages import Message, sentences
from engine.base.saving import write_csv
from engine.datasets.io.layout import Layout
from engine.models.assessment import (
    Assessed,
    Assessment,
    assessments_csv,
    cautions,
    score_and_threshold,
)
from engine.models.model import Model
from engine.models.prediction import assess_paths
from engine.models.storage import load_model
from gui.jobs import Job
from gui.pages.analysis.data_form import LAYOUTS
from gui.pages.analysis.file_filters import DATA_FILES
from gui.pages.models.card_view import card_view
from gui.pages.models.evaluation_dialog import EvaluationDialog
from gui.pages.models.page import MODEL_FILES
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.inputs import Choice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows


class ScoringView(QWidget):
    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._model: Model | None = None
        self._assessed: Assessed = []
        self._paths: list[Path] = []
        self.banner = Banner()
        self._job = Job(self, self.banner.error)
        self._card = scrolling(
            Placeholder(
                Message("analysis.scoring.no_model"), Message("analysis.scoring.no_model_hint")
            )
        )
        self.results = Rows(
            Message("analysis.scoring.file"),
            Message("analysis.scoring.result"),
            Message("analysis.scoring.score"),
            Message("analysis.scoring.threshold"),
            Message("analysis.scoring.reason"),
        )
        self.files = button(Message("analysis.scoring.score_files"), self._ask_files)
        self.folder = button(Message("analysis.scoring.score_folder"), self._ask_folder)
        self.arrangement = Choice(lambda: self.score(self._paths))
        self.arrangement.offer(LAYOUTS, None, Message("analysis.data.as_found"))
        self.save = button(Message("analysis.scoring.save"), self._save)
        self.evaluation = EvaluationDialog(session, self)
        self.evaluate = button(Message("evaluation.ask"), self._evaluate)
        choose = button(Message("analysis.scoring.choose_model"), self._ask_model)
        back = button(Message("analysis.back"), leave, "link")
        left = card(column(row(back, STRETCH, choose), self._card))
        left.setFixedWidth(520)
        caveat = label(Message("analysis.scoring.caveat"), "small")
        actions = row(self.files, self.folder, self.evaluate, STRETCH, self.save)
        layout = form({Message("analysis.data.layout"): self.arrangement})
        right = card(column(actions, layout, self.results, caveat))
        body = row(left, right, spacing=12)
        self.setLayout(column(self.banner, body, grow=body))
        self._show([])

    def load(self, path: Path | None) -> None:
        def show(model: Model) -> None:
            self._model, self._paths = model, []
            self._card.setWidget(card_view(model.card))
            self._show([])

        if path:
            self.banner.tell(Message("analysis.scoring.loading"))
            self._job.start(lambda _: load_model(path), show)

    def _ask_model(self) -> None:
        title = Message("analysis.scoring.name_model")
        self.load(self._session.files.ask_file(self, title, MODEL_FILES))

    def _ask_files(self) -> None:
        title = Message("analysis.scoring.name_files")
        self.score(self._session.files.ask_files(self, title, DATA_FILES))

    def _evaluate(self) -> None:
        assert self._model
        self.evaluation.begin(self._model)

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, Message("analysis.scoring.name_folder")):
            self.score([folder])

    def score(self, paths: list[Path]) -> None:
        model = self._model
        if model is None:
            self.banner.tell(Message("analysis.scoring.model_first"), "warn")
        elif paths:
            self._paths = paths
            layout = Layout(self.arrangement.value) if self.arrangement.value else None
            self.banner.tell(Message("analysis.scoring.working"))
            self._job.start(
                lambda progress: assess_paths(model, paths, progress, layout), self._show
            )

    def _show(self, assessed: Assessed) -> None:
        self._assessed = assessed
        self.banner.tell(
            sentences(*cautions(self._model.card, assessed)) if self._model else "", "warn"
        )
        self.results.fill(assessed, lambda entry: self._cells(*entry))
        for widget in (self.files, self.folder, self.evaluate, self.arrangement):
            widget.setEnabled(self._model is not None)
        self.save.setEnabled(bool(assessed))

    def _cells(self, name: str, said: Assessment) -> list[str]:
        assert self._model
        card, result = self._model.card, said.result or Message("analysis.scoring.no_result")
        figures = ("", "") if said.score is None else score_and_threshold(card, said.score)
        return [Path(name).name, result, *figures, said.reason or ""]

    def _save(self) -> None:
        assert self._model
        content = assessments_csv(self._model.card, self._assessed)
        title = Message("analysis.scoring.name_results")
        name = Message("analysis.file_name.results")
        if path := self._session.files.ask_new_file(
            self, title, name, Message("analysis.filter.csv")
        ):
            self.banner.report_saving(path, lambda _: write_csv(path, content))
