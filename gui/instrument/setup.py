"""Setting an instrument up: listen to its port, say what its values are, and save a profile."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFontDatabase, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from device.detection import is_text
from device.probe import Attempt, Heard, Probe
from device.profile import Profile
from device.wire import OWN_COMMANDS, Commands, Kind, Wire
from engine.words import counted, tidy
from gui.dialog import Dialog
from gui.instrument.field_table import FieldTable, Use, is_time
from gui.instrument.forms import Fields
from gui.instrument.wire_form import WireForm
from gui.port_choice import PortChoice
from gui.session import Session
from gui.widgets import STRETCH, button, card, column, form, holder, label, restyle, row, scrolling

_NEW_TIMES = {
    "baseline_seconds": 20,
    "sample_seconds": 90,
    "purge_seconds": 60,
    "warm_up_seconds": 300,
}
_TIMING = {
    "rate_hz": ("Frames a second", float, "As measured"),
    "clock_hz": ("Clock ticks a second", float, "It counts frames"),
    "clock_modulus": ("Clock wraps at", int, "Found as it does"),
    "baseline_seconds": ("Baseline (s)", float, ""),
    "sample_seconds": ("Sample (s)", float, ""),
    "purge_seconds": ("Purge (s)", float, ""),
    "warm_up_seconds": ("Warm-up (s)", float, "None"),
    "steady_seconds": ("Steady for (s)", float, "10"),
    "steady_percent": ("to within (%)", float, "1"),
}
_COMMANDS = {
    "start": ("Start", str, "It sends by itself"),
    "stop": ("Stop", str, ""),
    "poll": ("Poll", str, "For each frame"),
    "keep_alive": ("Keep-alive", str, ""),
    "keep_alive_seconds": ("every (s)", float, "1"),
    "baseline": ("Baseline", str, "Pump and valves"),
    "sample": ("Sample", str, "Waits for a key"),
    "purge": ("Purge", str, ""),
    "idle": ("After a test", str, ""),
    "confirmed": (" ", bool, "It replies OK to these"),
}
_COMMAND_HINT = r"Text such as go\n, bytes such as hex 55 AA 01, or for Modbus write 10=1."
_SILENCE = (
    "Nothing arrives yet. If it must be asked, enter a start or poll command, or choose Modbus."
)


def _as_shown(data: bytes) -> str:
    if is_text(data):
        return "\n".join(data[-3000:].decode(errors="replace").splitlines()[-30:])
    return data[-180:].hex(" ").upper()


def _rounded(rate: float) -> float:
    """Firmware keeps round rates, or round periods."""
    near = (float(f"{rate:.2g}"), 1 / float(f"{1 / rate:.2g}"))
    return next(
        (round(each, 4) for each in near if abs(each / rate - 1) < 0.01), float(f"{rate:.3g}")
    )


class InstrumentSetup(Dialog):
    saved = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Set up an instrument", "Save the profile")
        self._session = session
        self._probe: Probe | None = None
        self._editing: str | None = None
        self._baud: int | None = None
        self._wire: Wire | None = None
        self._found: Wire | None = None
        """It is not sought again: a header line, and the names with it, comes only once."""
        self._rate_is_typed = False
        self.port, self.name = PortChoice(with_simulator=False), QLineEdit(maxLength=100)
        self.name.setPlaceholderText("Such as: E-nose, room 2")
        self.listen, self.status = button("Listen", self._listen), label(wrap=True)
        self.wire_form, self.table = WireForm(), FieldTable()
        self.timing, self.commands = Fields(_TIMING), Fields(_COMMANDS)
        self.raw = QPlainTextEdit(readOnly=True, placeholderText="The raw bytes appear here.")
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._lay_out()
        self.wire_form.edited.connect(self._try)
        self.commands.edited.connect(self._try)
        self.timing.edited.connect(self._timing_edited)
        self._watcher = QTimer(self, interval=120)
        self._watcher.timeout.connect(self._watch)
        self.finished.connect(self._let_go)

    def _lay_out(self) -> None:
        line = holder(
            column(
                label("1  LISTEN", "caption"),
                row(self.port, self.listen, grow=self.port),
                self.status,
                self.wire_form,
                STRETCH,
            )
        )
        left = holder(column(top := scrolling(line), self.raw, grow=top))
        self.raw.setFixedHeight(130)
        left.setFixedWidth(290)
        copy = button("Copy this row's unit, scale and range down", self.table.copy_down, "link")
        caption = row(label("2  SAY WHAT EACH VALUE IS", "caption"), STRETCH, copy)
        hint = label(
            "A reading is the value × Scale + Offset. Low and High are where it saturates.",
            "muted",
            True,
        )
        middle = card(column(caption, self.table, hint), 10)
        self.tabs = QTabWidget(documentMode=True)
        own = button("Use Breathprint's own commands", self._use_own_commands, "link")
        self.tabs.addTab(holder(column(4, self.timing, STRETCH)), "Timing")
        self.tabs.addTab(
            holder(
                column(
                    4, self.commands, label(_COMMAND_HINT, "small", True), own, STRETCH, spacing=4
                )
            ),
            "Commands",
        )
        self.tabs.tabBar().setDrawBase(False)
        right = holder(
            column(
                label("3  NAME AND TIME IT", "caption"),
                form({"Name": self.name}),
                self.tabs,
                grow=self.tabs,
            )
        )
        right.setFixedWidth(262)
        body = row(left, middle, right, spacing=14)
        self.lay_out(1280, body, grow=body)
        self.resize(1280, 660)

    def begin(self, editing: str | None = None) -> None:
        """`editing` is the name of a profile's file."""
        profile = self._session.profiles.all.get(editing or "")
        self._editing, self._rate_is_typed = editing, profile is not None
        self._baud, self._wire = (profile.baud, profile.full_wire) if profile else (None, None)
        self._found = None
        self.name.setText(profile.name if profile else "")
        self.wire_form.show_choice(self._baud, profile.parity if profile else "none", self._wire)
        self.timing.fill(**vars(profile) if profile else dict.fromkeys(_TIMING) | _NEW_TIMES)
        self.commands.fill(**vars(profile.commands if profile else Commands()))
        if profile:
            self.table.show_fields(profile.full_wire.fields, profile.sensors, profile.wire.clock)
        else:
            self.table.show_fields(())
        self.raw.clear()
        self.tell("")
        self._say(
            "Choose the port. Nothing is sent to it but the commands that you enter.", "muted"
        )
        self.open()
        self.port.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter ends a field's edit here, and does not save a half-made profile."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.port.hasFocus():
            self._listen()

    def _say(self, text: str, tone: str) -> None:
        self.status.setText(text)
        restyle(self.status, tone=tone)

    def _use_own_commands(self) -> None:
        self.commands.fill(**vars(OWN_COMMANDS))
        self._try()

    def _timing_edited(self, name: str) -> None:
        if name == "rate_hz":
            self._rate_is_typed = bool(self.timing.controls[name].text().strip())
            self._try()

    def _attempt(self) -> Attempt | None:
        try:
            baud, rate = self.wire_form.baud.value, self.timing.values().get("rate_hz")
            attempt = Attempt(
                int(baud) if baud else self._baud,
                self.wire_form.parity.value or "none",
                self.wire_form.wire() or self._found,
                Commands(**self.commands.values()),
                rate if rate and 0 < rate <= 2000 else Attempt.poll_hz,
            )
        except ValueError as error:
            self.tell(f"Not yet: {error}.", "warn")
            return None
        self.tell("")
        return attempt

    def _try(self) -> None:
        if attempt := self._attempt():
            if attempt.wire:
                self._take_wire(attempt.wire)
            if self._probe:
                self._probe.attempt = attempt

    def _listen(self) -> None:
        self._let_go()
        self._baud = self._found = None
        if not self.port.port:
            self._say("Choose the port, or type its name, such as COM3.", "bad")
        elif attempt := self._attempt():
            self._probe = Probe(self.port.port, attempt)
            self._watcher.start()

    def _let_go(self) -> None:
        self._watcher.stop()
        if self._probe:
            self._probe.close()
        self._probe = None

    def _take_wire(self, wire: Wire) -> None:
        self._wire = wire
        if wire.fields != self.table.fields:
            self.table.show_fields(wire.fields)

    def _watch(self) -> None:
        assert self._probe
        heard = self._probe.heard
        if not self._probe.is_running:
            self._say(self._probe.problem or "", "bad")
            self._let_go()
            return
        self.raw.setLineWrapMode(QPlainTextEdit.LineWrapMode(int(not is_text(heard.data))))
        self.raw.setPlainText(_as_shown(heard.data))
        self.raw.verticalScrollBar().setValue(self.raw.verticalScrollBar().maximum())
        if heard.wire and heard.values and heard.attempt is self._probe.attempt:
            self._take_frames(heard, heard.wire)
        elif heard.data:
            self._say(heard.misfit or f"Listening at {heard.baud} baud: no frames yet.", "warn")
        else:
            self._say(_SILENCE, "warn")

    def _take_frames(self, heard: Heard, wire: Wire) -> None:
        if (heard.baud, wire) != (self._baud, self._wire):
            self.wire_form.show_found(heard.baud, wire)
        self._baud, self._found = heard.baud, wire
        self._take_wire(wire)
        self.table.show_values(heard.values)
        rate = f", {heard.rate_hz:.3g} times a second" if heard.rate_hz else ""
        self._say(f"✓ Reading {counted(len(heard.values), 'value')}{rate}.", "good")
        if (
            heard.rate_hz
            and not self._rate_is_typed
            and not self.timing.controls["rate_hz"].hasFocus()
        ):
            self.timing.fill(rate_hz=_rounded(heard.rate_hz))
        # Whole seconds at about 1 Hz look like a counter, and would show gaps where there are none.
        if (
            heard.clock
            and not self.table.uses_edited
            and (heard.clock[1] or not is_time(wire.fields[heard.clock[0]]))
        ):
            self.table.uses[heard.clock[0]].setCurrentText(Use.CLOCK)
            self.table.uses_edited = True
            self.timing.fill(clock_hz=heard.clock[1])

    def _profile(self) -> Profile:
        wire, baud = self.wire_form.wire() or self._wire, self.wire_form.baud.value or self._baud
        if not wire or not baud:
            raise ValueError("press Listen, or choose the baud rate and the format")
        timing, clock = dict.fromkeys(_NEW_TIMES, 0) | self.timing.values(), self.table.clock
        if "rate_hz" not in timing:
            raise ValueError("enter the frames a second, or listen for longer")
        if clock and wire.kind in (Kind.BINARY, Kind.MODBUS):
            kind = wire.value_types[wire.fields.index(clock)]
            timing.setdefault("clock_modulus", None if kind[0] == "f" else 2 ** int(kind[1:]))
        return Profile(
            tidy(self.name.text()),
            self.table.sensors(),
            baud=int(baud),
            parity=self.wire_form.parity.value or "none",
            wire=replace(wire, clock=clock),
            commands=Commands(**self.commands.values()),
            **timing,
        )

    def act(self) -> None:
        def done(stem: str) -> None:
            if self._probe:
                session.memory.setValue("port", self.port.port)
            self.accept()
            session.profiles.choose(stem)
            self.saved.emit()

        session = self._session
        self.confirm.setFocus()  # which ends the edit of a cell
        try:
            profile = self._profile()
        except ValueError as error:
            self.tell(f"The profile is not saved: {error}.")
            return
        self.run(lambda _: session.station.save_profile(profile, self._editing), done)
