"""Shows an evaluation: its figures, and then the samples that went wrong or got no result."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from device.messages import Message
from engine.models.evaluation import Evaluation, Outcome
from engine.reports.evaluation import cases_table, figures_table, headline, without_result
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, scrolling
from gui.widgets.table import Rows


class EvaluationView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.notes = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.figures, self.wrong, self.no_result, self.left_out = (Rows() for _ in range(4))
        notes = scrolling(holder(column(self.notes, STRETCH)))
        self.bar, self._stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        for view in (
            holder(column(self.figures, notes)),
            self.wrong,
            self.no_result,
            self.left_out,
        ):
            self.bar.addTab("")
            self._stack.addWidget(view)
        self.bar.setTabText(0, Message("evaluation.tab.figures"))
        self.bar.currentChanged.connect(self._stack.setCurrentIndex)
        self.setLayout(column(self.headline, self.bar, self._stack, grow=self._stack))

    def show_evaluation(self, evaluation: Evaluation) -> None:
        self.headline.setText(headline(evaluation))
        headings, *rows = figures_table(evaluation)
        self.figures.show_table(headings, rows)
        self.figures.setVisible(bool(evaluation.counted))
        self.figures.setFixedHeight(
            self.figures.sizeHintForRow(0) * len(rows)
            + self.figures.header().sizeHint().height()
            + 6
        )
        self.notes.setText("\n".join([*without_result(evaluation), *evaluation.notes]))
        lists = {
            "wrong": (self.wrong, evaluation.wrong),
            "no_result": (self.no_result, evaluation.having(Outcome.INCONCLUSIVE, Outcome.REFUSED)),
            "left_out": (self.left_out, [case for case in evaluation.cases if case.left_out]),
        }
        for place, (name, (view, cases)) in enumerate(lists.items(), 1):
            view.show_table(*cases_table(evaluation, cases))
            self.bar.setTabText(place, Message(f"evaluation.tab.{name}", count=len(cases)))
            self.bar.setTabVisible(place, bool(cases))
        self.bar.setCurrentIndex(0)
