"""The last test's result; or, before there is one, the model that will give it."""

from PySide6.QtWidgets import QStackedWidget

from engine.records.entries import FiledTest
from gui.jobs import Job
from gui.session import Session
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, scrolling
from gui.widgets.result_view import ResultView, validated


class OutcomePanel(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._looking_up = session, Job(self, lambda _: session.poll())
        self.test: FiledTest | None = None
        self.why_unfiled = ""
        self.result = ResultView()
        self._name, self._facts = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.addWidget(
            holder(
                column(
                    label("MODEL IN USE", "caption"), self._name, self._facts, STRETCH, spacing=4
                )
            )
        )
        self.addWidget(scrolling(self.result))
        session.records_changed.connect(self._follow_records)

    def show_test(self, test: FiledTest | None, why_unfiled: str = "") -> None:
        self._looking_up.disown()
        self.test, self.why_unfiled = test, why_unfiled
        if test:
            self.result.show_test(test)
        self.setCurrentIndex(test is not None)

    def _follow_records(self) -> None:
        """It may have been filed, blinded or moved meanwhile."""

        def show(current: FiledTest | None) -> None:
            if not self.why_unfiled:
                stays = current and shown and current.patient.id == shown.patient.id
                self.show_test(current if stays else None)
            elif current:
                self.show_test(current)

        if shown := self.test:
            self._looking_up.start(lambda _: self._session.records.tests.with_id(shown.id), show)

    def refresh(self) -> None:
        session = self._session
        if not session.is_open or session.model_job.running:
            name, facts = "Loading…", ""
        elif session.outage:
            name, facts = "Not now", "Tests get their results when they are filed."
        elif model := session.lab.scorer.model_in_use():
            name, facts = model.card.name, validated(model.card)
        else:
            name, facts = (
                "None",
                "Tests are recorded, and get no result. The Models page has the next step.",
            )
        self._name.setText(name)
        self._facts.setText(facts)
