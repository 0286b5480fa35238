"""The last test's result; or, before there is one, the model that will give it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from device.messages import Message
from engine.lab.bench_state import BenchState
from engine.records.entries import FiledTest
from engine.reports.result_text import validated
from gui.jobs import Job
from gui.pages.patients.correction import Correction
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, row, scrolling
from gui.widgets.placeholder import Placeholder
from gui.widgets.result_view import ResultView


class OutcomePanel(QStackedWidget):
    def __init__(self, session: Session, state: BenchState) -> None:
        super().__init__()
        self._session, self._looking_up = session, Job(self, lambda _: session.poll())
        self.test: FiledTest | None = None
        """The one on show."""
        self._state = state
        self.result = ResultView()
        self._name, self._facts = label(role="heading", wrap=True), label(role="muted", wrap=True)
        caption = label(Message("bench.model_caption"), "caption")
        self.addWidget(holder(column(caption, self._name, self._facts, STRETCH, spacing=4)))
        self.correction = Correction(session, self)
        self.details = button(Message("patients.test.ask_details"), self._correct, "link")
        self.cover = button("", state.toggle_cover, "link")
        for link in (self.details, self.cover):
            link.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Enter stays with the next step
        covered = Message("bench.covered")
        self._covered = Placeholder(covered, Message("bench.covered_hint"))
        self._faces = QStackedWidget()
        self._faces.addWidget(scrolling(self.result))
        self._faces.addWidget(self._covered)
        self.addWidget(
            holder(column(self._faces, row(self.cover, STRETCH, self.details), spacing=4))
        )
        session.records_changed.connect(self._follow_records)

    def _correct(self) -> None:
        if self.test:
            self.correction.begin(self.test)

    def _follow_records(self) -> None:
        def revise(filed: FiledTest | None) -> None:
            if self._state.outcome is shown:
                self._state.revise_outcome(filed)

        if shown := self._state.outcome:
            self._looking_up.start(lambda _: self._session.lab.tests.with_id(shown.test.id), revise)

    def refresh(self) -> None:
        session, state = self._session, self._state
        test = state.outcome.test if state.outcome else None
        self._faces.setCurrentIndex(state.is_covered)
        self.cover.setText(Message("bench.uncover") if state.is_covered else Message("bench.cover"))
        self.cover.setVisible(bool(state.covers_results and test and test.assessment.result))
        self.details.setVisible(bool(test and test.number))
        if test and test is not self.test:
            self.result.show_test(test)
        self.test = test
        self.setCurrentIndex(test is not None)
        name: str
        if state.loading_model:
            name, facts = Message("bench.model_loading"), ""
        elif state.records_away:
            name, facts = Message("bench.model_away"), Message("bench.results_when_filed")
        elif model := session.lab.scorer.model_in_use():
            name, facts = model.card.name, validated(model.card)
        else:
            name, facts = (Message("bench.model_none"), Message("bench.recorded_only"))
        self._name.setText(name)
        self._facts.setText(facts)
