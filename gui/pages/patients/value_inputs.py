"""Inputs for a patient's particulars and for the study's own fields."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date

from PySide6.QtCore import QEvent, QObject, QRegularExpression, Qt
from PySide6.QtGui import QKeyEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from device.messages import Message
from engine.records.definition import Field, FieldKind

type Input = QLineEdit | QComboBox | QPlainTextEdit
_TIME_ALONE = re.compile(r"\s*\d\d?:\d\d\s*")


def is_enter(event: QEvent) -> bool:
    is_press = event.type() == QEvent.Type.KeyPress
    return (
        is_press
        and isinstance(event, QKeyEvent)
        and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
    )


def hours_input() -> QLineEdit:
    widget, pattern = QLineEdit(placeholderText="?"), r"[0-9]{1,4}([.,][0-9]{0,2})?"
    widget.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), widget))
    return widget


def hours_in(widget: QLineEdit) -> float | None:
    return float(widget.text().replace(",", ".")) if widget.text() else None


def offer(
    box: QComboBox, titles: Mapping[str, str], nothing: str = Message("patients.unknown_choice")
) -> None:
    """By value. What is chosen stays, even if it is not among them."""
    text = text_of(box)
    box.clear()
    if not box.isEditable():
        box.addItem(nothing, "")
    for value, title in titles.items():
        box.addItem(title, value)
    set_text(box, text)


def text_of(widget: Input) -> str:
    if isinstance(widget, QComboBox):
        return widget.currentText() if widget.isEditable() else widget.currentData() or ""
    return widget.text() if isinstance(widget, QLineEdit) else widget.toPlainText()


def set_text(widget: Input, text: str) -> None:
    if isinstance(widget, QComboBox) and not widget.isEditable():
        if widget.findData(text) < 0:  # stored before the choices were changed
            widget.addItem(text, text)
        widget.setCurrentIndex(widget.findData(text))
    elif isinstance(widget, QComboBox):
        widget.setCurrentIndex(-1)
        widget.setCurrentText(text)
    elif isinstance(widget, QLineEdit):
        widget.setText(text)
        widget.setCursorPosition(0)
    else:
        widget.setPlainText(text)


def _input(field: Field) -> Input:
    if field.kind is FieldKind.CHOICE:
        box = QComboBox(minimumContentsLength=6)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        offer(box, {choice: choice for choice in field.choices}, "")
        return box
    hints = {
        FieldKind.DATE: Message("patients.date_hint"),
        FieldKind.DATE_AND_TIME: Message("patients.time_hint"),
    }
    return QLineEdit(placeholderText=hints.get(field.kind, field.range))


class ValueInputs(QObject):
    """An input for each of some fields. Enter moves on, as a barcode scanner ends with it."""

    def __init__(self, parent: QWidget, finished: Callable[[], object]) -> None:
        super().__init__(parent)
        self._finished = finished
        self.fields: Sequence[Field] = ()
        self.inputs: dict[str, Input] = {}
        self.day: date | None = None
        """Of a time that is typed alone. None is today."""

    def build(self, fields: Iterable[Field]) -> dict[str, Input]:
        """New inputs, by their titles, with what was typed in the old."""
        typed, self.fields = self.values, list(fields)
        self.inputs = {field.id: _input(field) for field in self.fields}
        for field in self.fields:
            self.inputs[field.id].setAccessibleName(field.title)
            self.inputs[field.id].installEventFilter(self)
        self.show(typed)
        return {
            f"{field.title} *" if field.required else field.title: self.inputs[field.id]
            for field in self.fields
        }

    def show(self, values: Mapping[str, str]) -> None:
        for key, widget in self.inputs.items():
            set_text(widget, values.get(key, ""))

    @property
    def values(self) -> dict[str, str]:
        return {field.id: self._typed(field) for field in self.fields}

    def _typed(self, field: Field) -> str:
        text = text_of(self.inputs[field.id])
        if field.kind is FieldKind.DATE_AND_TIME and _TIME_ALONE.fullmatch(text):
            return f"{self.day or date.today()} {text.strip()}"
        return text

    def focus(self, field_id: str) -> None:
        if widget := self.inputs.get(field_id):
            widget.setFocus(Qt.FocusReason.TabFocusReason)  # which selects what a scan replaces

    def move_on(self, start: int = 0) -> None:
        """To the next that is empty."""
        if empty := [field for field in self.fields[start:] if not self._typed(field)]:
            self.focus(empty[0].id)
        else:
            self._finished()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (is_enter(event) or event.type() == QEvent.Type.FocusOut):
            return False
        for place, field in enumerate(self.fields):
            if (widget := self.inputs[field.id]) is watched:
                if (text := self._typed(field)) != text_of(widget):
                    set_text(widget, text)
                if is_enter(event) and (text or not field.required):
                    self.move_on(place + 1)
        return is_enter(event)
