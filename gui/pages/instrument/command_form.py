"""An instrument's commands, each of which can be tried while its port is open."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from device.discovery.probe import Reply
from device.messages import Message
from device.wire import COMMAND_NAMES, OWN_COMMANDS, Commands
from gui.pages.instrument.forms import Fields
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column

_COMMANDS = {
    "start": (Message("setup.start"), str, Message("setup.start_hint")),
    "stop": (Message("setup.stop"), str, ""),
    "poll": (Message("setup.poll"), str, Message("setup.poll_hint")),
    "keep_alive": (Message("setup.keep_alive"), str, ""),
    "keep_alive_seconds": (Message("setup.keep_alive_seconds"), float, "1"),
    "baseline": (Message("profile.phase.baseline"), str, Message("setup.baseline_hint")),
    "sample": (Message("profile.phase.sample"), str, Message("setup.sample_hint")),
    "purge": (Message("profile.phase.purge"), str, ""),
    "idle": (Message("setup.idle"), str, ""),
    "confirmed": (" ", bool, Message("setup.replies_ok")),
}
_HINT = Message("setup.commands_hint")


class CommandForm(QWidget):
    edited = Signal()
    tried = Signal(str)
    """With the command's name."""

    def __init__(self) -> None:
        super().__init__()
        self.tries = {
            name: button(Message("setup.try"), lambda name=name: self.tried.emit(name), "link")  # type: ignore[misc]
            for name in COMMAND_NAMES
        }
        self.fields, self.reply = Fields(_COMMANDS, self.tries), label(_HINT, "small", True)
        self.fields.edited.connect(self.edited)
        own = button(Message("setup.own_commands"), self._use_own, "link")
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
        said = [Message("setup.replied", words=words)] * bool(words)
        if reply.problem:
            self.say("\n".join([reply.problem, *said]), "bad")
        elif reply.is_confirmed:
            self.say("\n".join([Message("setup.confirmed"), *said]), "good")
        else:
            self.say("\n".join(said) or Message("setup.no_reply"), "")
