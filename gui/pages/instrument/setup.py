"""Setting an instrument up: listen to its port, say what its values are, and save a profile."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFontDatabase, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from device.discovery.listener import Heard
from device.discovery.pattern import Proposal
from device.discovery.probe import Attempt, Probe
from device.discovery.uses import USUAL_TIMES, Uses, clock_modulus, propose_uses, rounded_rate
from device.formats.lines import line_text
from device.messages import Message
from device.profile import PortSettings, Profile
from device.wire import Commands, Wire
from engine.base.text import tidy
from gui.pages.instrument.command_form import CommandForm
from gui.pages.instrument.field_table import FieldTable
from gui.pages.instrument.forms import Fields
from gui.pages.instrument.marking import Marking
from gui.pages.instrument.wire_form import WireForm
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, card, column, form, holder, row, scrolling
from gui.widgets.port_choice import PortChoice

_TIMING = {
    "rate_hz": (Message("setup.rate"), float, Message("setup.rate_hint")),
    "clock_hz": (Message("setup.clock_rate"), float, Message("setup.clock_rate_hint")),
    "clock_modulus": (Message("setup.clock_modulus"), int, Message("setup.clock_modulus_hint")),
    "baseline_seconds": (Message("setup.baseline_seconds"), float, ""),
    "sample_seconds": (Message("setup.sample_seconds"), float, ""),
    "purge_seconds": (Message("setup.purge_seconds"), float, ""),
    "boot_seconds": (Message("setup.boot_seconds"), float, Message("setup.boot_seconds_hint")),
    "warm_up_seconds": (Message("setup.warm_up_seconds"), float, Message("setup.none")),
    "steady_seconds": (Message("setup.steady_seconds"), float, "10"),
    "steady_percent": (Message("setup.steady_percent"), float, "1"),
}
_SILENCE = Message("setup.silence")


def _as_shown(heard: Heard) -> str:
    if heard.is_text:
        return "\n".join(map(line_text, heard.data[-3000:].splitlines()[-30:]))
    return heard.data[-180:].hex(" ").upper()


class InstrumentSetup(Dialog):
    saved = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("setup.title"), Message("setup.save"))
        self._session = session
        self._probe: Probe | None = None
        self._editing: str | None = None
        self._baud: int | None = None
        self._wire: Wire | None = None
        self._is_doubtful = False
        self._rate_is_typed = False
        self.port, self.name = PortChoice(with_simulator=False), QLineEdit(maxLength=100)
        self.name.setPlaceholderText(Message("setup.name_hint"))
        self.listen, self.status = button(Message("setup.listen"), self._listen), label(wrap=True)
        self.wire_form, self.table = WireForm(), FieldTable()
        self.timing, self.commands = Fields(_TIMING), CommandForm()
        self.marking = Marking(self, self._take_marks)
        self.mark = button(Message("setup.mark"), self._mark, "link")
        self.raw = QPlainTextEdit(readOnly=True, placeholderText=Message("setup.raw_hint"))
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._lay_out()
        self.wire_form.edited.connect(self._try)
        self.commands.edited.connect(self._try)
        self.commands.tried.connect(self._try_command)
        self.timing.edited.connect(self._timing_edited)
        self._watcher = QTimer(self, interval=120)
        self._watcher.timeout.connect(self._watch)
        self.finished.connect(self._let_go)

    def _lay_out(self) -> None:
        line = holder(
            column(
                label(Message("setup.step_listen"), "caption"),
                row(self.port, self.listen, grow=self.port),
                self.status,
                self.wire_form,
                STRETCH,
            )
        )
        left = holder(column(top := scrolling(line), self.raw, self.mark, grow=top))
        self.raw.setFixedHeight(190)
        left.setFixedWidth(290)
        copy = button(Message("setup.copy_down"), self.table.copy_down, "link")
        caption = row(label(Message("setup.step_fields"), "caption"), STRETCH, copy)
        hint = label(Message("setup.fields_hint"), "muted", True)
        middle = card(column(caption, self.table, hint), 10)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(holder(column(4, self.timing, STRETCH)), Message("setup.timing"))
        self.tabs.addTab(self.commands, Message("setup.commands"))
        self.tabs.tabBar().setDrawBase(False)
        right = holder(
            column(
                label(Message("setup.step_name"), "caption"),
                form({Message("setup.column.name"): self.name}),
                self.tabs,
                grow=self.tabs,
            )
        )
        right.setFixedWidth(280)
        body = row(left, middle, right, spacing=14)
        self.lay_out(1280, body, grow=body)
        self.resize(1280, 660)

    def begin(self, editing: str | None = None) -> None:
        """`editing` is the name of a profile's file."""
        profile = self._session.profiles.all.get(editing or "")
        self._editing, self._rate_is_typed = editing, profile is not None
        self._baud, self._wire = (profile.port.baud, profile.full_wire) if profile else (None, None)
        self._is_doubtful = False
        self.name.setText(profile.name if profile else "")
        given = Proposal(profile.full_wire) if profile else None
        self.wire_form.show_choice(profile.port if profile else None, given)
        self.timing.fill(**vars(profile) if profile else dict.fromkeys(_TIMING) | USUAL_TIMES)
        self.commands.show_commands(profile.commands if profile else Commands())
        uses = Uses(profile.sensors, profile.wire.clock) if profile else Uses(())
        self.table.show_fields(self._wire.fields if self._wire else (), uses)
        self.table.is_edited = profile is not None
        self.raw.clear()
        self.mark.setEnabled(False)
        self.tell("")
        self._say(Message("setup.begin"), "muted")
        self.open()
        self.port.setFocus()

    def begin_on(self, port: str) -> None:
        """For an instrument that was connected before it was set up."""
        self.begin()
        if port:
            self.port.setEditText(port)
            self._listen()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter ends a field's edit here, and does not save a half-made profile."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.port.hasFocus():
            self._listen()

    def _say(self, text: str, tone: str) -> None:
        self.status.setText(text)
        restyle(self.status, tone=tone)

    def _timing_edited(self, name: str) -> None:
        if name == "rate_hz":
            self._rate_is_typed = bool(self.timing.controls[name].text().strip())
            self._try()

    def _attempt(self) -> Attempt | None:
        try:
            baud, rate = self.wire_form.baud.value, self.timing.values().get("rate_hz")
            attempt = Attempt(
                int(baud) if baud else self._baud,
                self.wire_form.port(PortSettings.baud),
                self.wire_form.given(),
                self.commands.commands(),
                rate if rate and 0 < rate <= 2000 else Attempt.poll_hz,
            )
        except ValueError as error:
            self.tell(Message("setup.not_yet", cause=error), "warn")
            return None
        self.tell("")
        return attempt

    def _try(self) -> Attempt | None:
        if attempt := self._attempt():
            if (given := attempt.given) and given.wire.fields != self.table.fields:
                no_frames = np.empty((0, len(given.wire.fields)))
                self.table.show_fields(given.wire.fields, propose_uses(given, no_frames, None))
            if self._probe and attempt != self._probe.attempt:
                self._probe.attempt = attempt
        return attempt

    def _try_command(self, name: str) -> None:
        if not self._probe:
            self.commands.say(Message("setup.listen_first"), "warn")
        elif (attempt := self._try()) and (command := attempt.commands.texts[name]):
            self.commands.say(Message("setup.awaiting_reply"), "")
            self._probe.try_command(command)

    def _mark(self) -> None:
        if self._probe:
            self.marking.begin(self._probe.heard.data)

    def _take_marks(self, marked: Proposal) -> None:
        self.wire_form.show_given(marked)
        self.table.show_fields((), Uses(()))
        self._try()

    def _listen(self) -> None:
        self._let_go()
        self._baud = None
        if not self.port.port:
            self._say(Message("setup.choose_port"), "bad")
        elif attempt := self._attempt():
            self._probe = Probe(self.port.port, attempt)
            self._watcher.start()

    def _let_go(self) -> None:
        self._watcher.stop()
        if self._probe:
            self._probe.close()
        self._probe = None
        self.mark.setEnabled(False)

    def _watch(self) -> None:
        assert self._probe
        attempt, baud, heard = self._probe.latest
        if not self._probe.is_running:
            self._say(self._probe.problem or "", "bad")
            self._let_go()
            return
        while self._probe.replies:
            self.commands.show_reply(self._probe.replies.popleft())
        self.raw.setLineWrapMode(QPlainTextEdit.LineWrapMode(int(not heard.is_text)))
        self.raw.setPlainText(_as_shown(heard))
        self.raw.verticalScrollBar().setValue(self.raw.verticalScrollBar().maximum())
        self.mark.setEnabled(heard.is_text)
        if heard.proposal and attempt is self._probe.attempt:
            self._take_frames(baud, heard, heard.proposal)
        elif heard.misfit or not heard.data:
            self._say(heard.misfit or _SILENCE, "warn")
        elif heard.is_text:
            self._say(Message("setup.text_only"), "warn")
        else:
            self._say(Message("setup.no_frames", baud=baud), "warn")

    def _take_frames(self, baud: int, heard: Heard, found: Proposal) -> None:
        self.wire_form.show_found(baud, found)
        self._baud, self._wire, self._is_doubtful = baud, found.wire, not heard.is_settled
        is_new = found.wire.fields != self.table.fields
        if is_new or (heard.uses != self.table.shown and not self.table.is_edited):
            self.table.show_fields(found.wire.fields, heard.uses)
            self.timing.fill(clock_hz=heard.uses.clock_hz)
        self.table.show_values(heard.values)
        count = sum(map(bool, found.wire.fields))
        if heard.is_settled:
            self._say(Message("setup.reading", count=count, rate=heard.rate_hz), "good")
        else:
            self._say(Message("setup.doubtful", count=count), "warn")
        if heard.boot_seconds and not self.timing.controls["boot_seconds"].text():
            self.timing.fill(boot_seconds=heard.boot_seconds)
        is_typing = self._rate_is_typed or self.timing.controls["rate_hz"].hasFocus()
        if heard.rate_hz and not is_typing:
            self.timing.fill(rate_hz=rounded_rate(heard.rate_hz))

    def _profile(self) -> Profile:
        given, baud = self.wire_form.given(), self.wire_form.baud.value or self._baud
        if not (wire := given.wire if given else self._wire) or not baud:
            raise ValueError(Message("setup.no_format"))
        if self._is_doubtful and not given:
            raise ValueError(Message("setup.unsettled"))
        timing = dict.fromkeys(USUAL_TIMES, 0) | self.timing.values()
        if "rate_hz" not in timing:
            raise ValueError(Message("setup.no_rate"))
        wire = replace(wire, clock=self.table.clock)
        timing.setdefault("clock_modulus", clock_modulus(wire))
        return Profile(
            tidy(self.name.text()),
            self.table.sensors(),
            port=self.wire_form.port(int(baud)),
            wire=wire,
            commands=self.commands.commands(),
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
            self.tell(Message("setup.not_saved", cause=error))
            return
        self.run(lambda _: session.lab.instruments.save_profile(profile, self._editing), done)
