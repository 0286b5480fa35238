"""An instrument's commands, each of which can be tried while its port is open."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from device.discovery.probe import Reply
from device.wire import COMMAND_NAMES, OWN_COMMANDS, Commands
from gui.pages.instrument.forms import Fields
from gui.widgets.parts import STRETCH, button, column, label, restyle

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
_HINT = r"Text such as go\n, bytes such as hex 55 AA 01, or for Modbus write 10=1 or coil 2=1."


class CommandForm(QWidget):
    edited = Signal()
    tried = Signal(str)
    """With the command's name."""

    def __init__(self) -> None:
        super().__init__()
        self.tries = {
            name: button("Try", lambda name=name: self.tried.emit(name), "link")  # type: ignore[misc]
            for name in COMMAND_NAMES
        }
        self.fields, self.reply = Fields(_COMMANDS, self.tries), label(_HINT, "small", True)
        self.fields.edited.connect(self.edited)
        own = button("Use Breathprint's own commands", self._use_own, "link")
        self.setLayout(column(4, self.fields, self.reply, own, STRETCH, spacing=4))

    def commands(self) -> Commands:
        """Raises ValueError."""
        return Commands(**self.fields.values())

    def show_commands(self, commands: Commands) -> None:
        self.fields.fill(**vars(commands))
        self.say(_HINT, "")

    def _use_own(self) -> None:
        self.show_commands(OWN_COMMANDS)
        self.edited.emit()

    def say(self, text: str, tone: str) -> None:
        self.reply.setText(text)
        restyle(self.reply, tone=tone)

    def show_reply(self, reply: Reply) -> None:
        words = " ⏎ ".join(reply.lines[:4])[:120]
        said = [f"It replied: {words}"] * bool(words)
        if reply.problem:
            self.say("\n".join([reply.problem, *said]), "bad")
        elif reply.is_confirmed:
            self.say("\n".join(["✓ Confirmed.", *said]), "good")
        else:
            self.say("\n".join(said) or "Sent. It gave no reply in words.", "")
