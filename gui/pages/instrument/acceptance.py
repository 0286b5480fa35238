"""Before and after: whether the model in use may score on a changed instrument."""

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.lab.control_charts import compare_revisions
from engine.records.entries import FiledModel, Revision
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import card, column
from gui.widgets.table import Rows

_NOTHING = (
    "There is nothing to compare yet. Run blank air and the reference gas, or a few tests, on the "
    "instrument as it is now."
)


class Acceptance(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Compare revisions", "Accept")
        self._session = session
        self._case: tuple[FiledModel, Revision] | None = None
        self._text, self.table = label(wrap=True), Rows()
        self.reason = QLineEdit(
            placeholderText="Why the differences do not matter, for the audit trail"
        )
        self.lay_out(760, self._text, table := card(column(self.table), 8), self.reason, grow=table)
        self.setMinimumHeight(560)

    def begin(self, model: FiledModel, revision: Revision) -> None:
        def show(table: list[list[str]]) -> None:
            self.confirm.setEnabled(bool(table))
            if table:
                self.table.show_table(table[0], table[1:])
            else:
                self.tell(_NOTHING, "warn")

        self._case = model, revision
        self._text.setText(
            f"Medians of each sensor when {model.card.name} was trained → on {revision.title}. If "
            "they differ by more than the sensors usually drift, train a new model instead."
        )
        self.table.show_table([""], [])
        self.reason.clear()
        self.confirm.setEnabled(False)
        self.open()
        self.run(lambda _: compare_revisions(self._session.records, model.card, revision), show)

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            session.records_changed.emit()

        assert self._case
        (model, revision), session, reason = self._case, self._session, self.reason.text()
        self.run(
            lambda _: session.records.instruments.accept(model.id, model.card, revision, reason),
            done,
        )
