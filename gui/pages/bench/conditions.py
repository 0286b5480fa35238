"""The form for what goes with a breath: the study's fields, fasting, smoking and a note."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from device.link.journal import Conditions
from device.messages import Message
from engine.records.definition import LONGEST_NOTE, Field
from engine.records.patient import Patient
from gui.pages.patients.value_inputs import ValueInputs, hours_in, hours_input, is_enter
from gui.widgets.labels import label
from gui.widgets.layouts import column, holder, row, tab_through

_IN_A_ROW = 5


class ConditionsForm(QWidget):
    finished = Signal()
    """Enter has left the last input."""

    def __init__(self) -> None:
        super().__init__()
        self._whose, self._is_spent = "", False
        self.fasting, self.cigarette = self._hours = [hours_input(), hours_input()]
        self.note = QLineEdit(placeholderText=Message("records.field.note"), maxLength=LONGEST_NOTE)
        self.values = ValueInputs(self, self.finished.emit)
        for field in self._hours:
            field.setFixedWidth(52)
        for field in (*self._hours, self.note):
            field.installEventFilter(self)
        fasting = label(Message("bench.fasting_for")), self.fasting, label(Message("bench.hours"))
        since, ago = label(Message("bench.last_cigarette")), label(Message("bench.hours_ago"))
        usual = row(
            *fasting, 14, since, self.cigarette, ago, 14, self.note, spacing=6, grow=self.note
        )
        self._grid = QWidget(visible=False)
        self._layout = column(self._grid, usual)
        self.setLayout(self._layout)

    @property
    def conditions(self) -> Conditions:
        return Conditions(*map(hours_in, self._hours))

    def ask_for(self, fields: list[Field], after: QWidget) -> None:
        """The Tab key comes to them `after` that widget."""
        if fields == list(self.values.fields):
            return
        grid, inputs = QGridLayout(), self.values.build(fields)
        grid.setHorizontalSpacing(10)
        for place, (title, widget) in enumerate(inputs.items()):
            name = label(title, "muted")
            name.setMinimumWidth(1)
            grid.addLayout(column(name, widget, spacing=2), *divmod(place, _IN_A_ROW))
        for place in range(_IN_A_ROW):
            grid.setColumnStretch(place, 1)
        old, self._grid = self._grid, holder(grid)
        self._layout.replaceWidget(old, self._grid)
        old.deleteLater()
        self._grid.setVisible(bool(fields))
        tab_through(after, *inputs.values(), *self._hours, self.note)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if is_enter(event):
            self.finished.emit()
        return is_enter(event)

    def set_spent(self, is_spent: bool) -> None:
        """One breath's values stay on show with its outcome, and never for the next breath."""
        if self._is_spent and not is_spent:
            self._clear(self.note)
        self._is_spent = is_spent

    def belong_to(self, patient: Patient | None) -> None:
        """One patient's answers never stay for the next. Those typed ahead are the next one's."""
        whose = (patient.id or patient.study_code) if patient else ""
        if self._whose not in ("", whose):
            self.clear()
        self._whose = whose

    def clear(self) -> None:
        self._clear(self.note, *self._hours)

    def _clear(self, *others: QLineEdit) -> None:
        self.values.show({})
        for field in others:
            field.setText("")  # which, unlike clear(), cannot be undone
