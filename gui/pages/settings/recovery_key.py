"""The dialog in which an administrator issues a new recovery key."""

from PySide6.QtWidgets import QWidget

from device.errors import UserError
from device.messages import Message
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH
from gui.widgets.passwords import password_field
from gui.widgets.recovery_key import RecoveryKeyPanel


class RecoveryKeyDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("settings.new_key"), Message("settings.use_key"))
        self._session, self.key = session, RecoveryKeyPanel(session)
        self.password = password_field(Message("widgets.your_password"))
        effect = Message("settings.new_key_effect")
        self.lay_out(560, label(effect, wrap=True), 4, self.key, 4, self.password, STRETCH)
        self.accepted.connect(session.poll)

    def begin(self) -> None:
        self.key.renew()
        self.password.setText("")
        self.tell("")
        self.open()

    def act(self) -> None:
        try:
            key, password = self.key.kept(), self.password.text()
        except UserError as error:
            self.tell(str(error))
            return
        keys = self._session.lab.keys
        self.password.setText("")
        self.run(
            lambda progress: keys.issue_recovery_key(key, password, progress),
            lambda _: self.accept(),
        )
