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
        self.files = button(
            Message("analysis.scoring.score_files"),
            lambda: self.score(
                session.files.ask_files(self, Message("analysis.scoring.name_files"), DATA_FILES)
            ),
        )
        self.folder = button(Message("analysis.scoring.score_folder"), self._ask_folder)
        self.arrangement = Choice(lambda: self.score(self._paths))
        self.arrangement.offer(
            LAYOUTS, None, Message("analysis.data.as_found"), LAYOUTS.__getitem__
        )
        self.save = button(Message("analysis.scoring.save"), self._save)
        choose = button(
            Message("analysis.scoring.choose_model"),
            lambda: self.load(
                session.files.ask_file(self, Message("analysis.scoring.name_model"), MODEL_FILES)
            ),
        )
        left = card(
            column(
                row(button(Message("analysis.back"), leave, "link"), STRETCH, choose), self._card
            )
        )
        left.setFixedWidth(520)
        caveat = label(Message("analysis.scoring.caveat"), "small")
        actions = row(self.files, self.folder, STRETCH, self.save)
        right = card(
            column(
                actions,
                form({Message("analysis.data.layout"): self.arrangement}),
                self.results,
                caveat,
            )
        )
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
        for widget in (self.files, self.folder, self.arrangement):
            widget.setEnabled(self._model is not None)
        self.save.setEnabled(bool(assessed))

    def _cells(self, name: str, said: Assessment) -> list[str]:
        assert self._model
        figures = (
            ("", "") if said.score is None else score_and_threshold(self._model.card, said.score)
        )
        return [
            Path(name).name,
            said.result or Message("analysis.scoring.no_result"),
            *figures,
            said.reason or "",
        ]

    def _save(self) -> None:
        assert self._model
        content = assessments_csv(self._model.card, self._assessed)
        if path := self._session.files.ask_new_file(
            self,
            Message("analysis.scoring.name_results"),
            Message("analysis.file_name.results"),
            Message("analysis.filter.csv"),
        ):
            self.banner.report_saving(path, lambda _: write_csv(path, content))
