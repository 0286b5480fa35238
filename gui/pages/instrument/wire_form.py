"""The port's settings and the format: found by listening, unless the user chooses them."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from device.discovery.pattern import Proposal, fields_of
from device.discovery.probe import BAUD_RATES
from device.messages import Message
from device.profile import PARITIES, PortSettings
from device.wire import MAX_FIELDS, Checksum, Kind, Wire, read_types
from gui.pages.instrument.forms import Fields
from gui.widgets.inputs import Choice
from gui.widgets.layouts import STRETCH, column, form, holder, row

KIND_TITLES = {
    Kind.TEXT: Message("setup.kind.text"),
    Kind.JSON: Message("setup.kind.json"),
    Kind.BINARY: Message("setup.kind.binary"),
    Kind.MODBUS: Message("setup.kind.modbus"),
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
            line.setToolTip(Message("setup.lines_hint"))
            line.clicked.connect(self._changed)
        lines = holder(row(self.dtr, self.rts, STRETCH))
        self.details = Fields(
            {
                "pattern": (Message("setup.pattern"), str, r"MQ2: {}\nMQ3: {}"),
                "names": (Message("setup.keys"), str, Message("setup.keys_hint")),
                "frame_mark": (Message("setup.frame_mark"), str, Message("setup.frame_mark_hint")),
                "device": (Message("setup.device"), int, Message("setup.device_hint")),
                "function": (Message("setup.function"), int, Message("setup.function_hint")),
                "register": (Message("setup.register"), int, Message("setup.register_hint")),
                "header": (Message("setup.header"), str, Message("setup.header_hint")),
                "types": (Message("setup.types"), str, Message("setup.types_hint")),
                "big_endian": (Message("setup.order"), bool, Message("setup.order_hint")),
                "checksum": (Message("setup.checksum"), Checksum, ""),
                "checksum_covers_header": (" ", bool, Message("setup.covers_header")),
                "tail": (Message("setup.tail"), str, Message("setup.none")),
            }
        )
        self.details.edited.connect(self._detail_edited)
        self.setLayout(
            column(
                form(
                    {
                        Message("setup.baud"): self.baud,
                        Message("setup.bits"): self.framing,
                        Message("setup.lines"): lines,
                        Message("setup.format"): self.kind,
                    }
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
        self.baud.offer(map(str, rates), str(baud), Message("setup.find_it"))
        self.framing.offer(list(_FRAMINGS), f"8{port.parity[0].upper()}{port.stop_bits}")
        self.dtr.setChecked(port.dtr)
        self.rts.setChecked(port.rts)
        self.show_given(given)

    def show_given(self, given: Proposal | None) -> None:
        kind = given.wire.kind if given else None
        self.kind.offer(KIND_TITLES, kind, Message("setup.find_it"))
        self._show(given)

    def show_found(self, baud: int, found: Proposal) -> None:
        self.baud.setItemText(0, Message("setup.found", what=baud))
        if self.kind.value is None and found != self._shown:
            self.kind.setItemText(0, Message("setup.found", what=KIND_TITLES[found.wire.kind]))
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
            raise ValueError(Message("setup.no_fields"))
        wire = Wire(kind, fields, "", **details)
        return replace(self._shown, wire=wire) if fields == shown.fields else Proposal(wire)
