"""The fields of a frame, what each one is, and its live value."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from device.discovery.uses import CLIMATE_UNITS, Use, Uses, use_of
from device.messages import Message
from device.profile import Sensor
from gui.pages.instrument.forms import number_text, read_number
from gui.plots.end_labels import reading_text
from gui.widgets.inputs import Choice

_TITLES = (
    Message("setup.column.field"),
    Message("setup.column.now"),
    Message("setup.column.use"),
    Message("setup.column.name"),
    Message("setup.column.unit"),
    Message("setup.column.scale"),
    Message("setup.column.offset"),
    Message("setup.column.low"),
    Message("setup.column.high"),
)
_FIELD, _NOW, _USE, _NAME, _UNIT, _SCALE, _OFFSET, _LOW, _HIGH = range(len(_TITLES))
_WIDTHS = (72, 64, 140, 104, 52, 58, 52, 48, 48)


class FieldTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(_TITLES))
        self.setHorizontalHeaderLabels(_TITLES)
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for place, width in enumerate(_WIDTHS):
            self.setColumnWidth(place, width)
        self.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.fields: tuple[str, ...] = ()
        self.uses: list[Choice] = []
        self.shown = Uses(())
        self.is_edited = False
        """By the user, whose word no later proposal overrides."""
        self.itemDelegate().commitData.connect(self._edited)

    def cell(self, row: int, column: int) -> QTableWidgetItem:
        item = self.item(row, column)
        assert item
        return item

    def show_fields(self, fields: tuple[str, ...], uses: Uses) -> None:
        known = {sensor.field or sensor.name: sensor for sensor in uses.sensors}
        self.fields, self.shown, self.uses, self.is_edited = fields, uses, [], False
        self.setRowCount(len(fields))
        for row, field in enumerate(fields):
            name = Message("setup.field", field=field) if field.isdecimal() else field
            sensor = known.get(field) or Sensor(name or "–")
            if field not in known:
                use = Use.CLOCK if field and field == uses.clock else Use.UNUSED
            elif sensor.climate:
                use = Use.HUMIDITY if use_of(sensor) is Use.HUMIDITY else Use.TEMPERATURE
            else:
                use = Use.GAS
            numbers = map(number_text, (sensor.scale, sensor.offset, sensor.low, sensor.high))
            for column, text in enumerate(
                (field or "–", "", "", sensor.name, sensor.unit, *numbers)
            ):
                self.setItem(row, column, item := QTableWidgetItem(text))
                if column < _NAME:
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            choice = Choice(lambda row=row: self._use_chosen(row))  # type: ignore[misc]
            choice.offer(Use, use, title=lambda use: Message(f"setup.use.{use}"))
            choice.setEnabled(bool(field))
            self.uses.append(choice)
            self.setCellWidget(row, _USE, choice)

    def _edited(self) -> None:
        self.is_edited = True

    def _use_chosen(self, row: int) -> None:
        self._edited()
        use = Use(self.uses[row].value or "")
        if use in CLIMATE_UNITS:
            self.cell(row, _UNIT).setText(self.cell(row, _UNIT).text() or CLIMATE_UNITS[use])
            if (
                self.cell(row, _NAME).text() == self._proposed_name(row)
                and self.fields[row].isdecimal()
            ):
                self.cell(row, _NAME).setText(use)

    def _proposed_name(self, row: int) -> str | None:
        return next((s.name for s in self.shown.sensors if s.field == self.fields[row]), None)

    def copy_down(self) -> None:
        """The current row's unit, scaling and range go to the gas sensors below it."""
        self._edited()
        start = max(self.currentRow(), 0)
        for row in range(start + 1, self.rowCount()):
            for column in range(_UNIT, len(_TITLES)) if self.uses[row].value == Use.GAS else ():
                self.cell(row, column).setText(self.cell(start, column).text())

    def _numbers(self, row: int) -> list[float | None]:
        name = self.cell(row, _NAME).text()
        return [
            read_number(
                Message("setup.cell", column=_TITLES[c], sensor=name), self.cell(row, c).text()
            )
            for c in range(_SCALE, len(_TITLES))
        ]

    def show_values(self, values: Sequence[float]) -> None:
        for row in range(self.rowCount()):
            try:
                scale, offset, *_ = self._numbers(row)
                value = values[row] * (scale or 1) + (offset or 0)
            except ValueError, IndexError:
                value = math.nan
            self.cell(row, _NOW).setText(
                f"{value:.0f}" if value.is_integer() else reading_text(value)
            )

    @property
    def clock(self) -> str:
        clocks = [
            f for f, use in zip(self.fields, self.uses, strict=True) if use.value == Use.CLOCK
        ]
        if len(clocks) > 1:
            raise ValueError(Message("setup.two_clocks"))
        return "".join(clocks)

    def sensors(self) -> tuple[Sensor, ...]:
        sensors = []
        for row, (field, use) in enumerate(zip(self.fields, self.uses, strict=True)):
            if use.value not in (Use.CLOCK, Use.UNUSED):
                name, unit = (self.cell(row, column).text().strip() for column in (_NAME, _UNIT))
                scale, offset, low, high = self._numbers(row)
                scale = 1.0 if scale is None else scale
                sensors.append(
                    Sensor(name, unit, low, high, use.value != Use.GAS, field, scale, offset or 0.0)
                )
        return tuple(sensors)
