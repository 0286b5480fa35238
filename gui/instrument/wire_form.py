"""The baud rate and the format: found by listening, unless the user chooses them."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from device.probe import BAUD_RATES
from device.profile import PARITIES
from device.wire import MAX_FIELDS, Checksum, Kind, Wire, read_types
from gui.inputs import Choice
from gui.instrument.forms import Fields
from gui.widgets import column, form

KIND_TITLES = {
    Kind.DELIMITED: "Delimited lines",
    Kind.LABELLED: "Labelled lines",
    Kind.JSON: "JSON lines",
    Kind.BINARY: "Binary frames",
    Kind.MODBUS: "Modbus RTU",
}
_DETAILS = {
    Kind.DELIMITED: ("separator", "prefix", "count"),
    Kind.LABELLED: ("names",),
    Kind.JSON: ("names",),
    Kind.BINARY: ("header", "types", "big_endian", "checksum", "checksum_covers_header", "tail"),
    Kind.MODBUS: ("device", "function", "register", "types", "big_endian"),
}


class WireForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._shown = Wire(fields=("1",), clock="")
        self.baud, self.parity, self.kind = (Choice(self._changed) for _ in range(3))
        self.parity.offer(PARITIES, None)
        self.details = Fields(
            {
                "separator": ("Separator", str, r", ; \t or a space"),
                "prefix": ("Line begins", str, "With its first value"),
                "count": ("Values", int, "On each line"),
                "names": ("Labels", str, "In order, with commas"),
                "device": ("Device", int, "1 to 247"),
                "function": ("Function", int, "3 or 4"),
                "register": ("Register", int, "The first, counted from 0"),
                "header": ("Header", str, "In hex: AA 55"),
                "types": ("Types", str, "Such as u8 13*i16"),
                "big_endian": ("Order", bool, "Most significant first"),
                "checksum": ("Checksum", Checksum, ""),
                "checksum_covers_header": (" ", bool, "It covers the header too"),
                "tail": ("Tail", str, "None"),
            }
        )
        self.details.edited.connect(self._detail_edited)
        self.setLayout(
            column(
                form({"Baud": self.baud, "Parity": self.parity, "Format": self.kind}),
                self.details,
                spacing=6,
            )
        )
        self.show_choice(None, "none", None)

    def show_choice(self, baud: int | None, parity: str, wire: Wire | None) -> None:
        rates = sorted({*BAUD_RATES, 1200, 2400, *filter(None, [baud])})
        self.baud.offer(map(str, rates), str(baud), "Find it")
        self.parity.setCurrentText(parity)
        self.kind.offer(
            Kind, wire.kind if wire else None, "Find it", lambda k: KIND_TITLES[Kind(k)]
        )
        self._show_wire(wire)

    def show_found(self, baud: int, wire: Wire) -> None:
        self.baud.setItemText(0, f"Found: {baud}")
        if self.kind.value is None:
            self.kind.setItemText(0, f"Found: {KIND_TITLES[wire.kind]}")
            self._show_wire(wire)

    def _show_wire(self, wire: Wire | None) -> None:
        self._shown = wire or Wire(fields=("1",), clock="")
        shown = self._shown
        self.details.fill(**vars(shown), count=len(shown.fields), names=", ".join(shown.fields))
        self.details.show_only(_DETAILS[wire.kind] if wire else ())

    def _changed(self) -> None:
        if self.kind.value:
            self.details.show_only(_DETAILS[Kind(self.kind.value)])
        self.edited.emit()

    def _detail_edited(self) -> None:
        """A corrected proposal is the user's choice from then on."""
        if self.kind.value is None:
            self.kind.setCurrentText(KIND_TITLES[self._shown.kind])
        self.edited.emit()

    def wire(self) -> Wire | None:
        """None leaves it to be found. Raises ValueError."""
        if self.kind.value is None:
            return None
        kind, typed = Kind(self.kind.value), self.details.values()
        details = {name: typed[name] for name in _DETAILS[kind] if name in typed}
        if "names" in details:
            fields = tuple(filter(None, map(str.strip, details.pop("names").split(","))))
        else:
            count = details.pop("count", 0) or len(read_types(details.get("types", "")))
            fields = tuple(map(str, range(1, min(count, MAX_FIELDS + 1) + 1)))
            if (self._shown.kind, len(self._shown.fields)) == (kind, count):
                fields = self._shown.fields
        if not fields:
            raise ValueError("say which values a frame holds")
        if "separator" in details:
            details["separator"] = details["separator"].replace(r"\t", "\t")
        return Wire(kind, fields, "", **details)
