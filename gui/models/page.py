"""Adding models, reading their cards, and choosing the one in use."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.records.entries import FiledModel
from gui.jobs import Job
from gui.models.card_view import card_view
from gui.session import Session
from gui.widgets import (
    STRETCH,
    Banner,
    Placeholder,
    Rows,
    button,
    card,
    column,
    lay_out_page,
    restyle,
    row,
    scrolling,
)

MODEL_FILES = "Models (*.bpmodel);;All files (*)"


class ModelsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self._session = session
        self._wanted: str | None = None
        self.banner = Banner()
        self._listing = Job(self, self.banner.error)
        self.models = Rows("Model", "Made", "Status")
        self._card = scrolling(QWidget())
        self.use = button("Put in use", self._toggle_use, "primary")
        finder = card(column(self.models, button("Add a model file…", self._ask_file)))
        finder.setFixedWidth(360)
        body = row(finder, card(column(self._card, row(STRETCH, self.use)), 18), spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))
        self.models.chosen.connect(self._show)
        session.models_changed.connect(self._list)

    def _list(self) -> None:
        def show(models: list[FiledModel]) -> None:
            self.setEnabled(True)
            self.models.fill(
                models, lambda m: [m.card.name, m.card.trained_at[:10], "In use" * m.in_use]
            )
            self.models.choose(
                lambda model: model.id == self._wanted if self._wanted else model.in_use
            )

        self._listing.start(lambda _: self._session.station.records.models(), show)

    def _show(self, model: FiledModel | None) -> None:
        self.use.setVisible(model is not None)
        if model is None:
            hint = "Tests are recorded all the same. When you have a trained model, add its file."
            self._card.setWidget(Placeholder("No model yet", hint))
            return
        self._card.setWidget(card_view(model.card))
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
        if path := self._session.ask_file(self, "Add a model", MODEL_FILES):
            self.add(path)

    def add(self, path: Path) -> None:
        self._change(lambda: self._session.station.add_model(path))

    def _toggle_use(self) -> None:
        model = self.models.current()
        self._change(lambda: self._session.station.use_model(None if model.in_use else model.id))
