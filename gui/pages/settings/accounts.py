"""The lab's accounts: a line about them, and the dialogs in which they are managed."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.messages import Message, listed
from engine.lab.settings import LONGEST_IDLE_MINUTES
from engine.records.entries import Account, Role
from gui.jobs import Job
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import number
from gui.widgets.labels import label
from gui.widgets.layouts import column, form, holder, row
from gui.widgets.passwords import password_field
from gui.widgets.table import Rows


def _cells(account: Account) -> list[str]:
    roles = listed(role.label for role in Role if role in account.roles)
    return [account.name, roles if account.active else Message("accounts.deactivated")]


class AccountsSection(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self.job = session, Job(self, banner.error)
        self.dialog = AccountsDialog(session, self)
        self.idle = number(
            1, LONGEST_IDLE_MINUTES, session.lab.settings.idle_minutes, Message("accounts.minutes")
        )
        self.idle.setFixedWidth(76)
        self.idle.editingFinished.connect(self._set_idle)
        self.manage = button(Message("accounts.ask_manage"), self.dialog.begin)
        title = label(Message("accounts.title"), "title")
        locks = label(Message("accounts.locks_after"), "muted")
        self.setLayout(row(title, 8, locks, self.idle, 8, self.manage))

    def _set_idle(self) -> None:
        settings, minutes = self._session.lab.settings, self.idle.value()
        if minutes != settings.idle_minutes and not self.job.running:
            self.job.start(lambda _: settings.set_idle_minutes(minutes), lambda _: None)


class AccountsDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("accounts.title"), Message("accounts.ask_add"))
        self._session, self.editor = session, AccountEditor(session, self)
        self.accounts = Rows(Message("records.field.name"), Message("audit.field.roles"))
        self.accounts.share_width(200)
        self.accounts.setMinimumHeight(240)
        self.cancel.setText(Message("accounts.close"))
        self.edit = button(Message("accounts.ask_edit"), self._edit)
        self.lay_out(600, self.accounts, grow=self.accounts, others=(self.edit,))
        self.accounts.activated.connect(self._edit)
        self.editor.accepted.connect(self._list)
        self.editor.accepted.connect(session.poll)  # one's own roles may have changed

    def begin(self) -> None:
        self._list()
        self.open()

    def _list(self) -> None:
        def show(accounts: list[Account]) -> None:
            self.accounts.fill(accounts, _cells)
            self.accounts.choose()

        self.run(lambda _: self._session.lab.accounts.all(), show)

    def act(self) -> None:
        self.editor.begin(None)

    def _edit(self) -> None:
        if account := self.accounts.current():
            self.editor.begin(account)


class AccountEditor(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("audit.field.account"), Message("patients.save"))
        self._session = session
        self._stored: Account | None = None
        self.name, self.password = QLineEdit(maxLength=100), password_field()
        self.roles = {role: QCheckBox(Message(f"accounts.does.{role}")) for role in Role}
        self.active = QCheckBox(Message("accounts.active"))
        fields = {
            Message("records.field.name"): self.name,
            Message("audit.field.roles"): holder(
                column(6, *self.roles.values(), 4, self.active, 4)
            ),
            Message("settings.password"): self.password,
        }
        hint = Message("accounts.temporary_hint")
        self.lay_out(520, form(fields), label(hint, "muted", True))

    def begin(self, account: Account | None) -> None:
        self._stored, shown = account, account or Account("", frozenset({Role.OPERATOR}))
        self.name.setText(shown.name)
        self.name.setEnabled(not account)
        for role, box in self.roles.items():
            box.setChecked(role in shown.roles)
        self.active.setChecked(shown.active)
        self.active.setVisible(bool(account))
        unchanged = Message("accounts.password_unchanged")
        self.password.setPlaceholderText(
            unchanged if account and account.active else Message("accounts.password_hint")
        )
        self.tell("")
        self.open()
        (self.password if account else self.name).setFocus()

    def act(self) -> None:
        roles = frozenset(role for role, box in self.roles.items() if box.isChecked())
        accounts, password = self._session.lab.accounts, self.password.text()
        account = self._stored or Account(self.name.text(), roles)
        account = replace(account, roles=roles, active=self.active.isChecked())
        save = partial(accounts.change if self._stored else accounts.add, account, password)
        self.run(lambda _: save(), lambda _: self.accept())
