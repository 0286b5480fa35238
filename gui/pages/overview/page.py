"""The Overview page: enrolment, the locked test set, and the flow of participants."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.messages import Message, sentences
from engine.base.dates import to_the_minute
from engine.lab.overview import Overview
from gui.jobs import Job
from gui.pages.overview.dialogs import OpeningDialog, PatientList
from gui.pages.overview.flow_diagram import FlowDiagram
from gui.pages.overview.workbook import WorkbookDialog
from gui.plots.canvas import Canvas
from gui.plots.enrolment import draw_enrolment
from gui.plots.export import save_figure
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.inputs import Choice
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import STRETCH, card, column, holder, lay_out_page, row
from gui.widgets.placeholder import Placeholder


def _enrolment(overview: Overview) -> str:
    count, target = max(overview.enrolled.values(), default=0), overview.target
    if target:
        return Message("overview.of_target", count=count, target=target)
    return Message("overview.without_target", count=count)


def _test_set(overview: Overview) -> str:
    states = [
        Message("overview.set.opened", count=count, when=to_the_minute(datetime.fromisoformat(at)))
        for at, count in list(overview.opened.items())[-2:]
    ]
    if overview.locked:
        states.insert(0, Message("overview.set.locked", count=overview.locked))
    return sentences(*states) or Message("overview.set.none")


def _caption(overview: Overview) -> str:
    if not overview.model:
        return ""
    name, positive = overview.model.card.name, overview.model.card.positive
    return sentences(
        Message("overview.caption.model", name=name),
        positive and Message("overview.caption.condition", positive=positive),
    )


class OverviewPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.overview: Overview | None = None
        self._model_id: str | None = None
        self.banner, self._loading = Banner(), Job(self, self._show_problem)
        self._study, self.enrolment = label(role="muted", wrap=True), label(role="title")
        self._no_target = label(Message("overview.no_target"), "muted", True)
        self.plot, self.diagram, self.test_set = Canvas(), FlowDiagram(), label(wrap=True)
        self.patients, self.opening = PatientList(self), OpeningDialog(session, self)
        self.saving, self.workbook = Job(self, self.banner.error), WorkbookDialog(session, self)
        self.model = Choice(self._choose_model)
        self.model.setMinimumWidth(340)
        self.cohort = button(Message("patients.ask_cohort"), session.cohort_wanted.emit, "primary")
        self.open_set = button(Message("overview.ask_open"), self._ask_open)
        self._empty, self._body = Placeholder(Message("window.loading")), QStackedWidget()
        self._lay_out()
        self.diagram.chosen.connect(self.patients.begin)
        self.patients.wanted.connect(session.patient_wanted)
        session.replaced.connect(self._forget)
        session.records_changed.connect(self._load)

    def _lay_out(self) -> None:
        exports = {
            Message("workbook.ask"): self.workbook.begin,
            Message("overview.save_flow"): self.save_flow,
            Message("overview.save_enrolment"): self.save_enrolment,
        }
        enrolment = card(
            column(
                self.enrolment, self._study, self._no_target, self.plot, spacing=2, grow=self.plot
            )
        )
        caption = label(Message("overview.set.caption"), "caption")
        test_set = card(column(caption, self.test_set, row(self.open_set, STRETCH, self.cohort)))
        side = holder(column(enrolment, test_set, spacing=12, grow=enrolment))
        side.setFixedWidth(372)
        heading = column(
            label(Message("overview.flow"), "heading"),
            label(Message("overview.flow_hint"), "muted"),
            spacing=0,
        )
        self.export = menu_button(Message("workbook.export_menu"), exports)
        flow = card(
            column(row(heading, STRETCH, self.model, self.export), self.diagram, grow=self.diagram)
        )
        self._body.addWidget(card(column(self._empty)))
        self._body.addWidget(holder(row(side, flow, spacing=12)))
        lay_out_page(self, column(self.banner, self._body, grow=self._body))

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _forget(self) -> None:
        self._loading.disown()
        self.patients.done(0)
        self._model_id = None
        self._say(Message("window.loading"))

    def _say(self, title: str, hint: str = "") -> None:
        self.overview = None
        self._empty.say(title, hint)
        self._body.setCurrentIndex(0)

    def _show_problem(self, message: str) -> None:
        self._say(Message("patients.records_unreadable"), message)

    def _choose_model(self) -> None:
        self._model_id = self.model.value or ""
        self._load()

    def _load(self) -> None:
        session, model_id = self._session, self._model_id
        if self.isVisible():
            self._loading.start(lambda _: session.lab.overview.get(model_id), self._show)

    def _show(self, overview: Overview) -> None:
        if not overview.flow.patients:
            hint = Message("overview.empty_hint")
            self._say(Message("overview.empty"), hint)
            return
        self.overview = overview
        self._body.setCurrentIndex(1)
        self.enrolment.setText(_enrolment(overview))
        show_text(self._study, overview.study)
        self._no_target.setVisible(not overview.target)
        draw_enrolment(self.plot, overview)
        self.test_set.setText(_test_set(overview))
        self.export.setVisible(overview.may_analyse)
        self.cohort.setVisible(overview.may_analyse)
        self.open_set.setVisible(overview.may_analyse and overview.locked > 0)
        names = {m.id: Message("overview.by_model", name=m.card.name) for m in overview.models}
        self.model.offer(
            names, overview.model.id if overview.model else None, Message("overview.no_model")
        )
        self.model.setVisible(bool(names) and overview.view.results)
        self.diagram.show_flow(overview.flow, _caption(overview))

    def _ask_open(self) -> None:
        if self.overview:
            self.opening.begin(self.overview)

    def _save(self, name: str, write: Callable[[Path], object]) -> None:
        kinds = "PNG (*.png);;SVG (*.svg)"
        if path := self._session.files.ask_new_file(self, Message("overview.save"), name, kinds):
            self.saving.start(
                lambda _: self._session.lab.hand_over.note_summary(name, path),
                lambda _: self.banner.report_saving(path, write),
            )

    def save_flow(self) -> None:
        self._save(Message("overview.flow"), self.diagram.save)

    def save_enrolment(self) -> None:
        if overview := self.overview:
            draw = partial(draw_enrolment, overview=overview)
            self._save(Message("overview.enrolment"), partial(save_figure, draw))
