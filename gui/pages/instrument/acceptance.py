"""The dialog that compares two revisions, and lets the model in use score on the later."""

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message
from engine.lab.control_charts import Comparison
from engine.records.entries import FiledModel, Revision
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import card, column
from gui.widgets.table import Rows

_HEADINGS = [
    Message("instruments.sensor"),
    Message("instruments.clean_air"),
    Message("instruments.reference_response"),
    Message("instruments.breath_response"),
]


def _change(before: float, after: float) -> str:
    sides = " → ".join("–" if np.isnan(value) else f"{value:.4g}" for value in (before, after))
    is_known = before and np.isfinite(before + after)
    return f"{sides}  ({after / before - 1:+z.0%})" if is_known else sides


class Acceptance(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            parent, Message("instruments.compare_title"), Message("instruments.accept")
        )
        self._session = session
        self._case: tuple[FiledModel, Revision] | None = None
        self._text, self.table = label(wrap=True), Rows()
        self.reason = QLineEdit(placeholderText=Message("instruments.why_acceptable"))
        self.lay_out(760, self._text, table := card(column(self.table), 8), self.reason, grow=table)
        self.setMinimumHeight(560)

    def begin(self, model: FiledModel, revision: Revision) -> None:
        def show(comparison: Comparison | None) -> None:
            self.confirm.setEnabled(comparison is not None)
            if comparison:
                sensors = zip(
                    comparison.sensors, comparison.before.T, comparison.after.T, strict=True
                )
                rows = [[name, *map(_change, old, new, strict=True)] for name, old, new in sensors]
                self.table.show_table(_HEADINGS, rows)
            else:
                self.tell(Message("instruments.nothing_to_compare"), "warn")

        self._case = model, revision
        self._text.setText(
            Message("instruments.about_comparison", model=model.card.name, revision=revision.title)
        )
        self.table.show_table([""], [])
        self.reason.clear()
        self.confirm.setEnabled(False)
        self.open()
        self.run(lambda _: self._session.lab.instruments.compare(model, revision), show)

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            session.records_changed.emit()

        assert self._case
        (model, revision), session, reason = self._case, self._session, self.reason.text()
        self.run(lambda _: session.lab.instruments.accept(model, revision, reason), done)
