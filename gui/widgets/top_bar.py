"""The bar above every page: the pages, the state of the records, and who is at the bench."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QTabBar, QWidget

import resources
from device.messages import Message
from gui.session import Session
from gui.widgets.buttons import button, menu_button
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.own_password import OwnPassword


class TopBar(QFrame):
    change_wanted = Signal()

    def __init__(self, session: Session, help_button: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._session = session
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False, expanding=False)
        self.tabs.setProperty("role", "pages")
        self.backup, self.blinded = label(), label(Message("settings.blinded_badge"), "badge")
        self.backup.setMinimumWidth(1)  # it gives way on a narrow screen
        actions: dict[Message, Callable[[], object]] = {
            Message("accounts.change_user"): self.change_wanted.emit,
            Message("accounts.ask_change_password"): self.change_password,
        }
        self.person, self.sign_in = (
            menu_button("", actions),
            button(Message("accounts.sign_in"), self.change_wanted.emit, "primary"),
        )
        logo = label()
        logo.setPixmap(QIcon(str(resources.ICON)).pixmap(24, 24))
        if session.home.demo:
            mode = label(Message("settings.demo_badge"), "badge")
        else:
            mode = label(Message("settings.research_use"), "muted")
        badges = column(STRETCH, row(self.blinded, mode), STRETCH)
        self.setLayout(
            row(
                14, logo, label("Breathprint", "brand"), 18, self.tabs, STRETCH, self.backup, 10,
                badges, 4, self.person, self.sign_in, help_button, 14,
            )
        )  # fmt: skip
        for widget in (self.blinded, self.person, self.sign_in):
            widget.hide()
        session.admitted.connect(self._show_person)
        session.status_changed.connect(self._show_status)

    def change_password(self) -> OwnPassword:
        dialog = OwnPassword(self._session, self)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
        return dialog

    def _show_person(self) -> None:
        who, demo = self._session.who, self._session.home.demo
        name = self.fontMetrics().elidedText(who, Qt.TextElideMode.ElideRight, 110)
        self.person.setText(name.replace("&", "&&"))
        self.person.setVisible(bool(who) and not demo)
        self.sign_in.setVisible(not who)
        self.backup.setVisible(bool(who))

    def _show_status(self) -> None:
        text, tone = self._session.backup_state()
        self.backup.setText(text)
        restyle(self.backup, tone=tone)
        self.blinded.setVisible(self._session.status.blinded)
