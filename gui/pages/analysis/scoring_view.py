"""A saved model applied to files: the window's `predict`."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.base.saving import write_csv
from engine.datasets.dataset import Layout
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
            Placeholder("Choose a model", "Train one from a study's Export menu.")
        )
        self.results = Rows("File", "Result", "Score", "Threshold", "Why there is none")
        self.files = button(
            "Score files…",
            lambda: self.score(session.files.ask_files(self, "Files to score", DATA_FILES)),
        )
        self.folder = button("Score a folder…", self._ask_folder)
        self.arrangement = Choice(lambda: self.score(self._paths))
        self.arrangement.offer(LAYOUTS, None, "As found", LAYOUTS.__getitem__)
        self.save = button("Save as CSV…", self._save)
        choose = button(
            "Choose a model…", lambda: self.load(session.files.ask_file(self, "Model", MODEL_FILES))
        )
        left = card(column(row(button("‹ Back", leave, "link"), STRETCH, choose), self._card))
        left.setFixedWidth(520)
        caveat = label(
            "A result is a screening indication for research, never a diagnosis.", "small"
        )
        actions = row(self.files, self.folder, STRETCH, self.save)
        right = card(column(actions, form({"Layout": self.arrangement}), self.results, caveat))
        body = row(left, right, spacing=12)
        self.setLayout(column(self.banner, body, grow=body))
        self._show([])

    def load(self, path: Path | None) -> None:
        def show(model: Model) -> None:
            self._model, self._paths = model, []
            self._card.setWidget(card_view(model.card))
            self._show([])

        if path:
            self.banner.tell("Loading the model…")
            self._job.start(lambda _: load_model(path), show)

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, "Folder to score"):
            self.score([folder])

    def score(self, paths: list[Path]) -> None:
        model = self._model
        if model is None:
            self.banner.tell("Choose a model first.", "warn")
        elif paths:
            self._paths = paths
            layout = Layout(self.arrangement.value) if self.arrangement.value else None
            self.banner.tell("Scoring…")
            self._job.start(
                lambda progress: assess_paths(model, paths, progress, layout), self._show
            )

    def _show(self, assessed: Assessed) -> None:
        self._assessed = assessed
        self.banner.tell(
            " ".join(cautions(self._model.card, assessed)) if self._model else "", "warn"
        )
        self.results.fill(assessed, lambda entry: self._cells(*entry))
        for widget in (self.files, self.folder, self.arrangement):
            widget.setEnabled(self._model is not None)
        self.save.setEnabled(bool(assessed))

    def _cells(self, name: str, said: Assessment) -> list[str]:
        assert self._model
        figures = (
            ("", "") if said.score is None else score_and_threshold(self._model.card, said.score)
        )
        return [Path(name).name, said.result or "No result", *figures, said.reason or ""]

    def _save(self) -> None:
        assert self._model
        content = assessments_csv(self._model.card, self._assessed)
        if path := self._session.files.ask_new_file(
            self, "Save the results", "Results.csv", "CSV (*.csv)"
        ):
            self.banner.report_saving(path, lambda _: write_csv(path, content))
