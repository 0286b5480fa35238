"""The dialog in which people change their own password."""

from PySide6.QtWidgets import QWidget

from device.errors import UserError
from device.messages import Message
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.layouts import form
from gui.widgets.passwords import NewPassword, password_field


class OwnPassword(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        title = Message("accounts.change_password")
        super().__init__(parent, title, title)
        self._session, self.old, self.new = session, password_field(), NewPassword()
        self.lay_out(420, form({Message("accounts.old_password"): self.old, **self.new.rows()}))

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            self._session.told.emit(Message("accounts.password_changed"), "")

        try:
            old, new = self.old.text(), self.new.text()
            self.run(lambda _: self._session.lab.accounts.change_password(old, new), done)
        except UserError as error:
            self.tell(str(error))
