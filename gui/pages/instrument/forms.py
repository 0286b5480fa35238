"""A form over some fields of a frozen dataclass. The type of each value decides its control."""

from collections.abc import Mapping
from enum import StrEnum
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.messages import Message
from gui.widgets.inputs import Choice
from gui.widgets.layouts import form, holder, row

_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n"})


def read_number(title: str, text: str) -> float | None:
    """None for empty text."""
    try:
        return float(text.replace(",", ".")) if text.strip() else None
    except ValueError:
        raise ValueError(Message("setup.not_a_number", title=title, text=text[:20])) from None


def number_text(value: float | None) -> str:
    return "" if value is None else f"{value:.12g}"


class Fields(QWidget):
    edited = Signal(str)
    """By the user, with the field's name."""

    def __init__(
        self, specs: Mapping[str, tuple[str, Any, str]], beside: Mapping[str, QWidget] = {}
    ) -> None:
        """For each name: its title, its type and a hint; and perhaps a button beside it."""
        super().__init__()
        self._specs = specs
        self.controls: dict[str, Any] = {}
        for name, (_, kind, hint) in specs.items():
            tell = lambda *_, name=name: self.edited.emit(name)  # noqa: E731
            control: QWidget
            if kind is bool:
                control = QCheckBox(hint)
                control.clicked.connect(tell)
            elif issubclass(kind, StrEnum):
                control = Choice(tell)
                control.offer(kind, None)
            else:
                control = QLineEdit(placeholderText=hint)
                control.editingFinished.connect(partial(self._finished, name))
            self.controls[name] = control
        rows = self.controls | {n: holder(row(self.controls[n], beside[n])) for n in beside}
        self._form = form({specs[name][0]: widget for name, widget in rows.items()})
        self.setLayout(self._form)

    def _finished(self, name: str) -> None:
        if self.controls[name].isModified():
            self.controls[name].setModified(False)
            self.edited.emit(name)

    def show_only(self, names: tuple[str, ...]) -> None:
        for name, control in self.controls.items():
            self._form.setRowVisible(control, name in names)

    def fill(self, **values: Any) -> None:
        """Names that it has no field for are passed over."""
        for name in values.keys() & self.controls.keys():
            control, kind, value = self.controls[name], self._specs[name][1], values[name]
            if kind is bool:
                control.setChecked(value)
            elif issubclass(kind, StrEnum):
                control.setCurrentText(value)
            else:
                text = value.translate(_ESCAPES) if kind is str else number_text(value)
                control.setText(text)
                control.setCursorPosition(0)

    def values(self) -> dict[str, Any]:
        """Raises ValueError. An empty number is left out."""
        values: dict[str, Any] = {}
        for name, (title, kind, _) in self._specs.items():
            control = self.controls[name]
            if kind is bool:
                values[name] = control.isChecked()
            elif issubclass(kind, StrEnum):
                values[name] = kind(control.value)
            elif kind is str:
                values[name] = control.text()
            elif (number := read_number(title.strip(), control.text())) is not None:
                if not abs(number) < 1e18:
                    raise ValueError(Message("setup.out_of_range", title=title))
                values[name] = kind(number)
        return values
