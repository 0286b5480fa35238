"""The dialog that defines one of the study's own fields."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from device.errors import UserError
from device.messages import Message
from engine.records.definition import LONGEST_NAME, Field, FieldKind, Scope, number_text
from engine.records.patient import read_number
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice
from gui.widgets.layouts import STRETCH, form, holder, row


class FieldDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Message("records.study.field"), Message("settings.field.confirm"))
        self._field, self._is_stored = Field("", Scope.TEST), False
        self._done: Callable[[Field], object] = lambda _: None
        self.name, self.unit = QLineEdit(maxLength=LONGEST_NAME), QLineEdit(maxLength=20)
        self.scope, self.kind = Choice(), Choice(self._suggest_identifies)
        self.lowest = QLineEdit(placeholderText=Message("settings.field.lowest"))
        self.highest = QLineEdit(placeholderText=Message("settings.field.highest"))
        self.choices = QPlainTextEdit(
            placeholderText=Message("settings.field.choices_hint"), tabChangesFocus=True
        )
        self.choices.setFixedHeight(96)
        self.required = QCheckBox(Message("settings.field.required"))
        self.unique = QCheckBox(Message("settings.field.unique"))
        self.identifies = QCheckBox(Message("settings.field.identifies"))
        self.unique.clicked.connect(self._suggest_identifies)
        self._range = holder(row(self.lowest, self.highest))
        self._form = form(
            {
                Message("records.field.name"): self.name,
                Message("settings.study.of"): self.scope,
                Message("settings.study.takes"): self.kind,
                Message("settings.field.unit"): self.unit,
                Message("settings.field.range"): self._range,
                Message("settings.field.choices"): self.choices,
            }
        )
        self.lay_out(540, self._form, self.required, self.unique, self.identifies, STRETCH)

    def begin(self, field: Field | None, is_stored: bool, done: Callable[[Field], object]) -> None:
        self._field = field = field or Field("", Scope.TEST)
        self._is_stored, self._done = is_stored, done
        self.name.setText(field.name)
        self.scope.offer({each: each.label for each in Scope}, field.scope)
        self.scope.setEnabled(not is_stored)
        self.kind.offer({each: each.label for each in FieldKind}, field.kind)
        self.unit.setText(field.unit)
        self.lowest.setText(number_text(field.lowest))
        self.highest.setText(number_text(field.highest))
        self.choices.setPlainText("\n".join(field.choices))
        for flag in ("required", "unique", "identifies"):
            getattr(self, flag).setChecked(getattr(field, flag))
        self.tell("")
        self._show_rows()
        self.open()
        self.name.setFocus()

    def _suggest_identifies(self) -> None:
        """Texts that are stored already identify as they did, whatever the field takes now."""
        likely = self.kind.value == FieldKind.TEXT or self.unique.isChecked()
        self.identifies.setChecked(likely or (self._is_stored and bool(self._field.identifies)))
        self._show_rows()

    def _show_rows(self) -> None:
        kind = self.kind.value
        for widget in (self.unit, self._range):
            self._form.setRowVisible(widget, kind == FieldKind.NUMBER)
        self._form.setRowVisible(self.choices, kind == FieldKind.CHOICE)
        self.unique.setVisible(kind != FieldKind.CHOICE)
        self.adjustSize()

    def act(self) -> None:
        try:
            lowest, highest = (
                read_number(end.text()) if end.isVisible() and end.text().strip() else None
                for end in (self.lowest, self.highest)
            )
            field = Field(
                self.name.text(), Scope(self.scope.value or ""), FieldKind(self.kind.value or ""),
                self.required.isChecked(), self.unique.isChecked(), self.identifies.isChecked(),
                self.unit.text(), lowest, highest, tuple(self.choices.toPlainText().splitlines()),
                self._field.retired, self._field.id if self._is_stored else "",
            ).checked()  # fmt: skip
        except (ValueError, UserError) as error:
            self.tell(str(error))
            return
        self.accept()
        self._done(field)
