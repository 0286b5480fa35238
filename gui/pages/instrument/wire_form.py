"""The port's settings and the format: found by listening, unless the user chooses them."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from device.discovery.pattern import Proposal, fields_of
from device.discovery.probe import BAUD_RATES
from device.profile import PARITIES, PortSettings
from device.wire import MAX_FIELDS, Checksum, Kind, Wire, read_types
from gui.pages.instrument.forms import Fields
from gui.widgets.inputs import Choice
from gui.widgets.parts import STRETCH, column, form, holder, row

KIND_TITLES = {
    Kind.TEXT: "Numbers in text",
    Kind.JSON: "JSON lines",
    Kind.BINARY: "Binary frames",
    Kind.MODBUS: "Modbus RTU",
}
_DETAILS = {
    Kind.TEXT: ("pattern", "frame_mark"),
    Kind.JSON: ("names", "frame_mark"),
    Kind.BINARY: ("header", "types", "big_endian", "checksum", "checksum_covers_header", "tail"),
    Kind.MODBUS: ("device", "function", "register", "types", "big_endian"),
}
_FRAMINGS = {
    f"8{parity[0].upper()}{stop_bits}": (parity, stop_bits)
    for parity in PARITIES
    for stop_bits in (1, 2)
}
_NOTHING = Proposal(Wire(fields=("1",), clock=""))


class WireForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._shown = _NOTHING
        self.baud, self.framing, self.kind = (Choice(self._changed) for _ in range(3))
        self.dtr, self.rts = QCheckBox("DTR"), QCheckBox("RTS")
        for line in (self.dtr, self.rts):
            line.setToolTip("Untick both if the board restarts, or stays silent, on connecting.")
            line.clicked.connect(self._changed)
        lines = holder(row(self.dtr, self.rts, STRETCH))
        self.details = Fields(
            {
                "pattern": ("Pattern", str, r"MQ2: {}\nMQ3: {}"),
                "names": ("Keys", str, "In order, with commas"),
                "frame_mark": ("Frame ends", str, "With its line"),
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
                form(
                    {"Baud": self.baud, "Bits": self.framing, "Raise": lines, "Format": self.kind}
                ),
                self.details,
                spacing=6,
            )
        )
        self.show_choice(None, None)

    def show_choice(self, port: PortSettings | None, given: Proposal | None) -> None:
        """What is None is to be found."""
        baud, port = port and port.baud, port or PortSettings()
        rates = sorted({*BAUD_RATES, 1200, 2400, port.baud})
        self.baud.offer(map(str, rates), str(baud), "Find it")
        self.framing.offer(_FRAMINGS, f"8{port.parity[0].upper()}{port.stop_bits}")
        self.dtr.setChecked(port.dtr)
        self.rts.setChecked(port.rts)
        self.show_given(given)

    def show_given(self, given: Proposal | None) -> None:
        kind = given.wire.kind if given else None
        self.kind.offer(Kind, kind, "Find it", lambda k: KIND_TITLES[Kind(k)])
        self._show(given)

    def show_found(self, baud: int, found: Proposal) -> None:
        self.baud.setItemText(0, f"Found: {baud}")
        if self.kind.value is None and found != self._shown:
            self.kind.setItemText(0, f"Found: {KIND_TITLES[found.wire.kind]}")
            self._show(found)

    def _show(self, proposal: Proposal | None) -> None:
        self._shown = proposal or _NOTHING
        wire = self._shown.wire
        texts = {"pattern": "\n".join(wire.phrases), "names": ", ".join(wire.fields)}
        self.details.fill(**vars(wire) | texts)
        self.details.show_only(_DETAILS[wire.kind] if proposal else ())

    def _changed(self) -> None:
        if self.kind.value:
            self.details.show_only(_DETAILS[Kind(self.kind.value)])
        self.edited.emit()

    def _detail_edited(self) -> None:
        """A corrected proposal is the user's choice from then on."""
        if self.kind.value is None:
            self.kind.setCurrentText(KIND_TITLES[self._shown.wire.kind])
        self.edited.emit()

    def port(self, baud: int) -> PortSettings:
        parity, stop_bits = _FRAMINGS[self.framing.value or "8N1"]
        return PortSettings(baud, parity, stop_bits, self.dtr.isChecked(), self.rts.isChecked())

    def given(self) -> Proposal | None:
        """None leaves it to be found. Raises ValueError."""
        if self.kind.value is None:
            return None
        kind, typed, shown = Kind(self.kind.value), self.details.values(), self._shown.wire
        details = {name: typed[name] for name in _DETAILS[kind] if name in typed}
        if kind is Kind.TEXT:
            details["pattern"] = details["pattern"].replace(r"\t", "\t").replace(r"\n", "\n")
            is_as_shown = details["pattern"] == "\n".join(shown.phrases)
            fields = shown.fields if is_as_shown else fields_of(details["pattern"])
            details["pattern"] = shown.pattern if is_as_shown else details["pattern"]
        elif kind is Kind.JSON:
            fields = tuple(filter(None, map(str.strip, details.pop("names").split(","))))
        else:
            count = len(read_types(details.get("types", "")))
            fields = tuple(map(str, range(1, min(count, MAX_FIELDS + 1) + 1)))
            fields = shown.fields if (shown.kind, len(shown.fields)) == (kind, count) else fields
        if not fields:
            raise ValueError("say which values a frame holds")
        wire = Wire(kind, fields, "", **details)
        return replace(self._shown, wire=wire) if fields == shown.fields else Proposal(wire)
