"""The Models page: the lab's models, their cards, and which is in use."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from device.messages import Message, paragraphs, sentences
from engine.lab.cohort import Cohort
from engine.records.entries import FiledModel
from engine.reports.result_text import validated
from gui.jobs import Job
from gui.pages.models.card_view import card_view
from gui.pages.models.evaluation_dialog import EvaluationDialog
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.labels import restyle
from gui.widgets.layouts import STRETCH, card, column, lay_out_page, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows

MODEL_FILES = Message("models.files")
_ERASED = Message("models.trained_on_erased")


def _cells(model: FiledModel) -> list[str]:
    name = f"⚠ {model.card.name}" if model.trained_on_erased else model.card.name
    return [name, Message("models.in_use") if model.in_use else ""]


class ModelsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._wanted: str | None = None
        self.banner, self.erased = Banner(), Banner(lasting=True)
        self._listing, self._judging = Job(self, self._show_outage), Job(self, self.banner.error)
        self._saving, self.ask = Job(self, self.banner.error), Ask(self)
        self.models = Rows(Message("models.model"), Message("models.status"))
        self.models.share_width(262)
        self.models.setColumnWidth(1, 60)
        self._card = scrolling(QWidget())
        self.use = button(Message("models.use"), self._toggle_use, "primary")
        self.save = button(Message("models.save"), self._save)
        self.evaluation = EvaluationDialog(session, self)
        self.evaluate = button(
            Message("evaluation.ask"), lambda: self.evaluation.begin(self.models.current())
        )
        train = button(Message("models.train"), session.cohort_wanted.emit)
        finder = card(
            column(self.models, row(train, button(Message("models.add"), self._ask_file)))
        )
        finder.setFixedWidth(372)
        body = row(
            finder,
            card(
                column(self.erased, self._card, row(self.evaluate, STRETCH, self.save, self.use)),
                18,
            ),
            spacing=12,
        )
        lay_out_page(self, column(self.banner, body, grow=body))
        self.models.chosen.connect(self._show)
        session.models_changed.connect(self._list)
        self._show(None)
        session.model_job.ended.connect(self._enable)

    def _enable(self) -> None:
        self.setEnabled(True)

    def showEvent(self, event: QShowEvent) -> None:
        self._list()  # diagnoses may have come in

    def show_new(self, model_id: str) -> None:
        self._wanted = model_id
        self._list()

    def evaluate_on(self, model: FiledModel, cohort: Cohort) -> None:
        self.show_new(model.id)
        self.evaluation.begin(model)
        self.evaluation.open_source(cohort)

    def _show_outage(self, message: str) -> None:
        self.models.fill([], list)
        self._show(None)
        self._card.setWidget(Placeholder(Message("patients.records_unreadable"), message))

    def _list(self) -> None:
        def show(models: list[FiledModel]) -> None:
            self.models.fill(models, _cells)
            self.models.choose(
                lambda model: model.id == self._wanted if self._wanted else model.in_use
            )

        self._listing.start(lambda _: self._session.lab.models.all(), show)

    def _show(self, model: FiledModel | None) -> None:
        self._judging.disown()
        self.erased.clear()
        for action in (self.use, self.save, self.evaluate):
            action.setVisible(model is not None)
        if model is None:
            hint = Message("models.none_yet_hint")
            self._card.setWidget(Placeholder(Message("models.none_yet"), hint))
            return
        self._card.setWidget(card_view(model.card))
        self.erased.tell(_ERASED if model.trained_on_erased else "", "warn")
        self._judging.start(
            lambda _: self._session.lab.models.track_record(model),
            lambda record: self._card.setWidget(card_view(model.card, record)),
        )
        self.use.setText(Message("models.stop_using") if model.in_use else Message("models.use"))
        restyle(self.use, role="" if model.in_use else "primary")

    def _change(self, change: Callable[[], str | None]) -> None:
        def keep_in_view(model_id: str | None) -> None:
            self._wanted = model_id or self.models.current().id

        self.banner.clear()
        self._session.told.emit("", "")
        self.setEnabled(False)
        self._session.model_job.start(lambda _: change(), keep_in_view)

    def _ask_file(self) -> None:
        if path := self._session.files.ask_file(self, Message("models.name_file"), MODEL_FILES):
            self.add(path)

    def add(self, path: Path) -> None:
        self._change(lambda: self._session.lab.models.add_file(path))

    def _save(self) -> None:
        model, session = self.models.current(), self._session
        name = f"{model.card.name}.bpmodel"
        if path := session.files.ask_new_file(self, Message("models.name_copy"), name, MODEL_FILES):
            self._saving.start(
                lambda _: session.lab.models.save(model, path),
                lambda _: self.banner.tell_saved(path),
            )

    def _toggle_use(self) -> None:
        def change(_: None = None) -> None:
            self._change(lambda: self._session.lab.models.use(None if model.in_use else model.id))

        if (model := self.models.current()).in_use:
            change()
            return
        question = Message("models.use_question", name=model.card.name)
        replaced = [
            Message("models.replaces", name=other.card.name)
            for other in self.models.entries
            if other.in_use
        ]
        warning = _ERASED if model.trained_on_erased else ""
        text = paragraphs(sentences(question, *replaced), validated(model.card), warning)
        self.ask.begin(Message("models.use"), text, lambda *_: None, change, prompt="")
