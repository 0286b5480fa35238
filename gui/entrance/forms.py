"""The entrance's forms."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.records.entries import NewPasswordNeeded
from gui.entrance.form import TITLE_WIDTH, Form, Work
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import Part, form, holder, row
from gui.widgets.passwords import NewPassword, password_field
from gui.widgets.recovery_key import RecoveryKeyPanel
from gui.widgets.server_fields import ServerFields

if TYPE_CHECKING:
    from engine.lab.entrance import EntranceUseCases

_NAME, _PASSWORD = Message("accounts.your_name"), Message("accounts.your_password")


class SetUp(Form):
    def __init__(self, session: Session) -> None:
        hint = Message("accounts.set_up.hint")
        super().__init__(
            session, Message("accounts.set_up.title"), hint, Message("accounts.set_up.action")
        )
        self.name, self.password = QLineEdit(maxLength=100), NewPassword()
        self.key = RecoveryKeyPanel(session)
        self.lay_out(
            form({_NAME: self.name, **self.password.rows(_PASSWORD)}, TITLE_WIDTH), 4, self.key
        )

    def say_upgrade(self) -> None:
        self.title.setText(Message("accounts.upgrade.title"))
        self.hint.setText(Message("accounts.upgrade.hint"))

    def work(self) -> Work:
        name, password, key = self.name.text(), self.password.text(), self.key.kept()
        return lambda entrance, _: entrance.set_up(name, password, key)

    def take(self, outcome: object) -> None:
        self.key.renew()
        super().take(outcome)


class _SigningIn(Form):
    """It asks for a new password once the lab has said that one is needed."""

    def lay_out(self, *parts: Part) -> None:
        self.name, self.password, self.new = (
            QLineEdit(maxLength=100),
            password_field(),
            NewPassword(),
        )
        self._renewal = holder(form(self.new.rows(), TITLE_WIDTH))
        self._renewal.hide()
        super().lay_out(
            *parts, form({_NAME: self.name, _PASSWORD: self.password}, TITLE_WIDTH), self._renewal
        )
        self.job.failed.connect(self._retype)

    def _retype(self) -> None:
        if self._renewal.isHidden():
            self.password.setText("")
            self.password.setFocus()

    def attempt(self, *credentials: str) -> Work:
        raise NotImplementedError

    def work(self) -> Work:
        def work(entrance: EntranceUseCases, progress: Progress) -> object:
            try:
                return attempt(entrance, progress)
            except NewPasswordNeeded as needed:
                return needed

        attempt = self.attempt(self.name.text(), self.password.text(), self.new.text())
        return work

    def take(self, outcome: object) -> None:
        if isinstance(outcome, NewPasswordNeeded):
            self.tell(str(outcome), "warn")
            self._renewal.show()
            self.new.first.setFocus()
        else:
            super().take(outcome)

    def forget(self) -> None:
        super().forget()
        self._renewal.hide()


class SignIn(_SigningIn):
    def __init__(self, session: Session) -> None:
        title = Message("accounts.sign_in")
        super().__init__(session, title, "", title)
        self.hint.hide()
        self.server_password = password_field(Message("accounts.server_password_hint"))
        self.server_row = holder(
            form({Message("accounts.server_password"): self.server_password}, TITLE_WIDTH)
        )
        self.server_row.hide()
        self.lay_out(self.server_row)

    def begin(self) -> None:
        self.tell("")
        self.name.setText(str(self._session.memory.value("account", "")))
        (self.password if self.name.text() else self.name).setFocus()

    def attempt(self, *credentials: str) -> Work:
        def work(entrance: EntranceUseCases, _: Progress) -> None:
            if server_password:
                entrance.reach_server(server_password)
            entrance.sign_in(*credentials)

        server_password = self.server_password.text()
        return work


class Join(_SigningIn):
    folder_joined = Signal()

    def __init__(self, session: Session) -> None:
        hint = Message("accounts.join.hint")
        super().__init__(
            session, Message("accounts.join.title"), hint, Message("accounts.join.action")
        )
        self.server = ServerFields(session.files, TITLE_WIDTH)
        shared = button(Message("accounts.join.folder"), self._ask_folder, "link")
        self.lay_out(self.server, shared, 2, label(Message("accounts.join.caption"), "caption"))

    def _ask_folder(self) -> None:
        session, title = self._session, Message("settings.name_shared_folder")
        if session.is_open and (folder := session.files.ask_folder(self, title)):
            self.job.start(
                lambda _: session.lab.entrance.join_folder(folder),
                lambda _: self.folder_joined.emit(),
            )

    def attempt(self, *credentials: str) -> Work:
        server, password = self.server.typed(), self.server.password.text()
        return lambda entrance, _: entrance.join(server, password, *credentials)


class ReachServer(Form):
    """For a station that knows no account yet, while its server does not answer."""

    def __init__(self, session: Session) -> None:
        hint = Message("accounts.reach.hint")
        super().__init__(
            session, Message("accounts.reach.title"), hint, Message("accounts.reach.action")
        )
        self.server = ServerFields(session.files, TITLE_WIDTH)
        self.lay_out(self.server)

    def work(self) -> Work:
        server, password = self.server.typed(), self.server.password.text()
        return lambda entrance, _: entrance.reach_server(password, server)


class _WithRecoveryKey(Form):
    def _make_fields(self) -> None:
        self.key, self.backup = QLineEdit(placeholderText="XXXX-XXXX-XXXX-…"), QLineEdit()
        self.key.setProperty("secret", True)
        self._chooser = holder(row(self.backup, button("…", self._ask_backup)))

    def _ask_backup(self) -> None:
        kinds = Message("settings.backup_files")
        if path := self._session.files.ask_file(self, Message("settings.name_backup"), kinds):
            self.backup.setText(str(path))


_KEY, _BACKUP = Message("accounts.recovery_key"), Message("accounts.backup")


class Recover(_WithRecoveryKey):
    def __init__(self, session: Session) -> None:
        hint = Message("accounts.recover.hint")
        super().__init__(
            session, Message("accounts.recover.title"), hint, Message("accounts.recover.action")
        )
        self._make_fields()
        self.name, self.password = QLineEdit(maxLength=100), NewPassword()
        self.backup.setPlaceholderText(Message("accounts.recover.backup_hint"))
        self.backup_row = holder(form({_BACKUP: self._chooser}, TITLE_WIDTH))
        self.backup_row.hide()
        self.lay_out(
            form({_KEY: self.key, _NAME: self.name, **self.password.rows()}, TITLE_WIDTH),
            self.backup_row,
        )

    def work(self) -> Work:
        key, name, password = self.key.text(), self.name.text(), self.password.text()
        backup = Path(self.backup.text()) if self.backup.text() else None
        return lambda entrance, _: entrance.recover(key, name, password, backup)


class Restore(_WithRecoveryKey):
    def __init__(self, session: Session) -> None:
        hint = Message("accounts.restore.hint")
        super().__init__(
            session, Message("accounts.restore.title"), hint, Message("settings.restore")
        )
        self._make_fields()
        self.lay_out(form({_BACKUP: self._chooser, _KEY: self.key}, TITLE_WIDTH))

    def work(self) -> Work:
        key, backup = self.key.text(), Path(self.backup.text())
        if not self.backup.text():
            raise UserError(Message("accounts.restore.choose"))
        return lambda entrance, progress: entrance.restore(backup, key, progress)
