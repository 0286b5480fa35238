"""The Patients list's filter on one of the study's own fields."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message
from engine.records.definition import Field, FieldKind
from gui.widgets.inputs import Choice
from gui.widgets.layouts import even_row


class FieldFilter(QWidget):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__(visible=False)
        self._changed, self._fields = changed, dict[str, Field]()
        self.field, self.choice = Choice(self._choose_field), Choice(changed)
        self.text = QLineEdit()
        self.text.textEdited.connect(lambda: changed())
        self.setLayout(even_row(self.field, self.choice, self.text, spacing=8))

    def offer(self, fields: tuple[Field, ...]) -> None:
        if fields != tuple(self._fields.values()):
            self._fields = {field.id: field for field in fields}
            self.setVisible(bool(fields))
            self.clear()

    def clear(self) -> None:
        titles = {key: field.title for key, field in self._fields.items()}
        self.field.offer(titles, None, Message("patients.filter.no_field"))
        self._show_input()

    def _choose_field(self) -> None:
        self._show_input()
        self.text.setFocus()
        self._changed()

    def _show_input(self) -> None:
        field = self._fields.get(self.field.value or "")
        choices, kind = field.choices if field else (), field and field.kind
        self.choice.offer(
            [*choices, ""], None, title=lambda text: text or Message("patients.unknown_choice")
        )
        self.choice.setVisible(bool(choices))
        self.text.clear()
        self.text.setVisible(bool(field) and not choices)
        hints = {
            FieldKind.TEXT: Message("patients.filter.text"),
            FieldKind.NUMBER: Message("patients.filter.number"),
        }
        self.text.setPlaceholderText(
            hints.get(kind or FieldKind.TEXT) or Message("patients.filter.date")
        )

    @property
    def having(self) -> tuple[Field, str] | None:
        field = self._fields.get(self.field.value or "")
        if not field:
            return None
        return field, (self.choice.value or "") if field.choices else self.text.text()
