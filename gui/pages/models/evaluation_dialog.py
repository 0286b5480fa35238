"""The dialog that evaluates a model on new labelled data, as `breathprint evaluate` does."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from device.messages import Message
from engine.lab.cohort import Cohort
from engine.lab.evaluations import Attempt
from engine.lab.studies import Request
from engine.models.model import Model
from engine.records.entries import FiledModel
from engine.studies.listing import source_title
from gui.jobs import window_message
from gui.pages.analysis.file_filters import DATA_FILES
from gui.pages.models.evaluation_view import EvaluationView
from gui.pages.patients.cohort_dialog import CohortDialog
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice, MultiChoice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form, holder, row
from gui.widgets.placeholder import Placeholder

_MOST_CHOICES = 300


class EvaluationDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, action=Message("evaluation.save"))
        self._session = session
        self._model: Model | FiledModel | None = None
        self.attempt: Attempt | None = None
        self.cancel.setText(Message("evaluation.close"))
        self.cohort = CohortDialog(session, self, Message("evaluation.evaluate"))
        self.cohort.chosen.connect(self.open_source)
        self.from_records = button(Message("evaluation.from_records"), self.cohort.begin)
        ask, files = Message("evaluation.ask_data"), session.files
        sources = row(
            button(Message("design.folder"), lambda: self.open_source(files.ask_folder(self, ask))),
            button(
                Message("design.file"),
                lambda: self.open_source(files.ask_file(self, ask, DATA_FILES)),
            ),
        )
        self._source = label(role="heading", wrap=True)
        self.label = Choice(self._change_columns)
        self.subject = Choice(self._change_columns)
        self.positive = MultiChoice(Message("evaluation.by_name"), None)
        self.positive.edited.connect(self._change_positive)
        self._form = form(
            {
                Message("analysis.data.label"): self.label,
                Message("analysis.data.subject"): self.subject,
                Message("analysis.data.positive"): self.positive,
            }
        )
        caption = label(Message("evaluation.data_caption"), "caption")
        choices = holder(
            column(caption, sources, self.from_records, 8, self._source, self._form, STRETCH)
        )
        choices.setFixedWidth(260)
        self.view, self._body = EvaluationView(), QStackedWidget()
        hint = Message("evaluation.hint")
        self._body.addWidget(Placeholder(Message("evaluation.question"), hint))
        self._body.addWidget(self.view)
        body = row(choices, shown := card(column(self._body)), spacing=18, grow=shown)
        self.lay_out(1100, body, grow=body)
        self.setMinimumHeight(640)

    def begin(self, model: Model | FiledModel) -> None:
        self._model = model
        self.setWindowTitle(Message("evaluation.title", name=model.card.name))
        self.from_records.setVisible(isinstance(model, FiledModel))
        self._source.clear()
        self._show(None)
        self.open()

    def open_source(self, source: Path | Cohort | None) -> None:
        if source:
            self._source.setText(source_title(str(source)))
            self._show(None)
            self._evaluate(Request(source))

    def _change_columns(self) -> None:
        if self.attempt:
            before = self.attempt.request
            options = replace(before.options, label=self.label.value, subject=self.subject.value)
            self._evaluate(Request(before.source, options))

    def _change_positive(self) -> None:
        if self.attempt:
            self._evaluate(replace(self.attempt.request, positive=self.positive.ticked))

    def _evaluate(self, request: Request) -> None:
        model, earlier, evaluations = self._model, self.attempt, self._session.lab.evaluations
        assert model
        self.run(lambda progress: evaluations.run(model, request, earlier, progress), self._show)

    def _show(self, attempt: Attempt | None) -> None:
        self.attempt = attempt
        evaluation, problem = attempt and attempt.evaluation, attempt and attempt.problem
        self.tell((window_message(problem) or "") if problem else "")
        self.confirm.setEnabled(bool(evaluation))
        self._body.setCurrentIndex(bool(evaluation))
        if evaluation:
            self.view.show_evaluation(evaluation)
        if attempt and attempt.labelled:
            self._offer(attempt)
        elif not attempt:  # after a wrong answer, the choices stay so that it can be undone
            for field in (self.label, self.subject, self.positive):
                self._form.setRowVisible(field, False)

    def _offer(self, attempt: Attempt) -> None:
        assert attempt.labelled and self._model
        dataset, request = attempt.labelled.dataset, attempt.request
        columns = dataset.metadata_columns[:_MOST_CHOICES]
        for field, found, nothing in (
            (self.label, dataset.label_column, Message("analysis.data.choose")),
            (self.subject, dataset.subject_column, Message("analysis.data.not_given")),
        ):
            field.offer(columns, found, nothing)
            self._form.setRowVisible(field, bool(columns) and isinstance(request.source, Path))
        self.positive.offer(list(dataset.class_counts)[:_MOST_CHOICES], request.positive)
        self._form.setRowVisible(
            self.positive, bool(self._model.card.positive and dataset.class_counts)
        )

    def act(self) -> None:
        attempt, session = self.attempt, self._session
        title, name = Message("evaluation.name_folder"), Message("evaluation.folder_name")
        if attempt and (folder := session.files.ask_new_file(self, title, name, "")):
            self.run(
                lambda _: session.lab.evaluations.export(attempt, folder),
                lambda _: self.tell(Message("evaluation.saved", folder=folder), "good"),
            )
