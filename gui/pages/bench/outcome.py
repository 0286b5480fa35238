"""The last test's result; or, before there is one, the model that will give it."""

from PySide6.QtWidgets import QStackedWidget

from device.messages import Message
from engine.lab.bench_state import BenchState
from engine.records.entries import FiledTest
from engine.reports.result_text import validated
from gui.jobs import Job
from gui.session import Session
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, scrolling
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
        self.addWidget(scrolling(self.result))
        session.records_changed.connect(self._follow_records)

    def _follow_records(self) -> None:
        def revise(filed: FiledTest | None) -> None:
            if self._state.outcome is shown:
                self._state.revise_outcome(filed)

        if shown := self._state.outcome:
            self._looking_up.start(lambda _: self._session.lab.tests.with_id(shown.test.id), revise)

    def refresh(self) -> None:
        session, state = self._session, self._state
        test = state.outcome.test if state.outcome else None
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
