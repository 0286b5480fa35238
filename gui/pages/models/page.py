"""Adding models, reading their cards, and choosing the one in use."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.base.saving import write_whole
from engine.datasets.io.files import File
from engine.lab.track_record import track_record
from engine.records.entries import FiledModel
from gui.jobs import Job
from gui.pages.models.card_view import card_view
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.labels import restyle
from gui.widgets.layouts import STRETCH, card, column, lay_out_page, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows

MODEL_FILES = "Models (*.bpmodel);;All files (*)"
_ERASED = "It was trained on a patient who has since been erased. Train another in its place."


class ModelsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._wanted: str | None = None
        self.banner, self.erased = Banner(), Banner(lasting=True)
        self._listing, self._judging = Job(self, self._show_outage), Job(self, self.banner.error)
        self._saving = Job(self, self.banner.error)
        self.models = Rows("Model", "Status")
        self.models.share_width(262)
        self.models.setColumnWidth(1, 60)
        self._card = scrolling(QWidget())
        self.use = button("Put in use", self._toggle_use, "primary")
        self.save = button("Save as a file…", self._save)
        train = button("Train from the records…", session.cohort_wanted.emit)
        finder = card(column(self.models, row(train, button("Add a file…", self._ask_file))))
        finder.setFixedWidth(372)
        body = row(
            finder,
            card(column(self.erased, self._card, row(STRETCH, self.save, self.use)), 18),
            spacing=12,
        )
        lay_out_page(self, column(self.banner, body, grow=body))
        self.models.chosen.connect(self._show)
        session.models_changed.connect(self._list)

    def showEvent(self, event: QShowEvent) -> None:
        self._list()  # diagnoses may have come in

    def show_new(self, model_id: str) -> None:
        self._wanted = model_id
        self._list()

    def _show_outage(self, message: str) -> None:
        self.models.fill([], list)
        self._show(None)
        self._card.setWidget(Placeholder("The records cannot be read", message))

    def _list(self) -> None:
        def show(models: list[FiledModel]) -> None:
            self.models.fill(
                models, lambda m: ["⚠ " * m.trained_on_erased + m.card.name, "In use" * m.in_use]
            )
            self.models.choose(
                lambda model: model.id == self._wanted if self._wanted else model.in_use
            )

        self._listing.start(lambda _: self._session.records.models.all(), show)

    def _show(self, model: FiledModel | None) -> None:
        self._judging.disown()
        self.erased.clear()
        for action in (self.use, self.save):
            action.setVisible(model is not None)
        if model is None:
            hint = (
                "Tests are recorded all the same. Once their reference diagnoses are in, train a "
                "model from the records."
            )
            self._card.setWidget(Placeholder("No model yet", hint))
            return
        self._card.setWidget(card_view(model.card))
        self.erased.tell(_ERASED * model.trained_on_erased, "warn")
        self._judging.start(
            lambda _: track_record(self._session.records, model),
            lambda record: self._card.setWidget(card_view(model.card, record)),
        )
        self.use.setText("Stop using it" if model.in_use else "Put in use")
        restyle(self.use, role="" if model.in_use else "primary")

    def _change(self, change: Callable[[], str | None]) -> None:
        def keep_in_view(model_id: str | None) -> None:
            self._wanted = model_id or self.models.current().id

        if self._session.testing:
            self.banner.tell("A test is running. Change the model when it has ended.", "warn")
            return
        self.banner.clear()
        self._session.told.emit("", "")
        self.setEnabled(False)
        self._session.model_job.start(lambda _: change(), keep_in_view)

    def _ask_file(self) -> None:
        if path := self._session.files.ask_file(self, "Add a model", MODEL_FILES):
            self.add(path)

    def add(self, path: Path) -> None:
        self._change(lambda: self._session.lab.scorer.add_model(File.at(path).read(), path.name))

    def _save(self) -> None:
        model, session = self.models.current(), self._session
        name = f"{model.card.name}.bpmodel"
        if path := session.files.ask_new_file(self, "Save the model", name, MODEL_FILES):
            self._saving.start(
                lambda _: write_whole(path, session.records.models.content(model.id)),
                lambda _: self.banner.tell(f"Saved {path}"),
            )

    def _toggle_use(self) -> None:
        model = self.models.current()
        self._change(lambda: self._session.lab.scorer.use_model(None if model.in_use else model.id))
