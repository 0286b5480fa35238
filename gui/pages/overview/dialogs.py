"""The Overview page's dialogs: the patients behind a count, and opening the locked test set."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message, paragraphs
from engine.base.text import natural_order
from engine.lab.cohort import Cohort
from engine.lab.flow import Box
from engine.lab.overview import Overview
from engine.records.entries import FiledModel
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, form
from gui.widgets.table import Rows


class PatientList(Dialog):
    wanted = Signal(str)
    """A study code."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, action=Message("overview.open_record"))
        self.heading = label(role="heading", wrap=True)
        self.patients = Rows(Message("records.field.study_code"), Message("records.field.name"))
        self.patients.share_width(150)
        self.patients.activated.connect(self.act)
        self.cancel.setText(Message("evaluation.close"))
        self.lay_out(460, self.heading, body := card(column(self.patients), 8), grow=body)
        self.setMinimumHeight(480)

    def begin(self, box: Box) -> None:
        def show(patients: list[tuple[str, str, str]]) -> None:
            self.patients.fill(patients, lambda each: each[1:])
            self.patients.choose()

        self.setWindowTitle(box.title)
        self.heading.setText(
            Message("overview.list_heading", title=box.title, count=len(box.patients))
        )
        show([])
        self.open()
        self.run(lambda _: sorted(box.patients, key=lambda each: natural_order(each[1])), show)

    def act(self) -> None:
        if self.isVisible() and (current := self.patients.current()):
            self.accept()
            self.wanted.emit(current[1])


class OpeningDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        title = Message("overview.opening.title")
        super().__init__(parent, title, title)
        self._session, self._models = session, dict[str, FiledModel]()
        self.text, self.model, self.reason = label(wrap=True), Choice(), QLineEdit()
        self.reason.setPlaceholderText(Message("widgets.reason_prompt"))
        fields = {
            Message("overview.opening.model"): self.model,
            Message("audit.field.reason"): self.reason,
        }
        self.lay_out(520, self.text, 4, form(fields), STRETCH)

    def begin(self, overview: Overview) -> None:
        self._models = {model.id: model for model in overview.models}
        names = {key: model.card.name for key, model in self._models.items()}
        in_use = next((model.id for model in overview.models if model.in_use), None)
        nothing = Message("overview.opening.no_model")
        self.model.offer(names, in_use or next(iter(names), None), nothing)
        warning = Message("overview.opening.warning", count=overview.locked)
        blinded = Message("overview.opening.blinded")
        self.text.setText(paragraphs(warning, blinded if self._session.status.blinded else ""))
        self.reason.clear()
        self.tell("")
        self.resize(520, self.heightForWidth(520))
        self.open()
        self.reason.setFocus()

    def act(self) -> None:
        def done(cohort: Cohort) -> None:
            self.accept()
            session.records_changed.emit()
            if model:
                session.evaluation_wanted.emit(model, cohort)

        session, reason = self._session, self.reason.text()
        model = self._models.get(self.model.value or "")
        self.run(lambda _: session.lab.locked_set.open(model, reason), done)
