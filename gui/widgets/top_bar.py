"""The bar above every page: the pages, the state of the records, and who is at the bench."""

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QTabBar, QWidget

import resources
from device.messages import Message
from gui.session import Session
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row


class TopBar(QFrame):
    def __init__(self, session: Session, help_button: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._session = session
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False)
        self.tabs.setProperty("role", "pages")
        self.backup, self.blinded = label(), label(Message("settings.blinded_badge"), "badge")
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
                badges, 4, help_button, 14,
            )
        )  # fmt: skip
        self.blinded.hide()
        session.status_changed.connect(self._show_status)

    def _show_status(self) -> None:
        text, tone = self._session.backup_state()
        self.backup.setText(text)
        restyle(self.backup, tone=tone)
        self.blinded.setVisible(self._session.status.blinded)
