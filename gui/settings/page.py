"""The Settings page."""

from PySide6.QtWidgets import QWidget

from gui.session import Session
from gui.settings.backups import BackupsForm
from gui.settings.database import DatabaseForm
from gui.settings.lab import LabForm
from gui.widgets import Banner, card, column, lay_out_page, row, scrolling


class SettingsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(enabled=False)
        self.banner = Banner()
        self.database = DatabaseForm(session, self.banner)
        self.backups = BackupsForm(session, self.banner)
        self.lab = LabForm(session, self.banner)
        parts = (self.database, self.backups, self.lab)
        body = row(*(card(column(scrolling(part)), 16) for part in parts), spacing=12)
        for place in range(len(parts)):
            body.setStretch(place, 1)
        lay_out_page(self, column(self.banner, body, grow=body))
        session.opened.connect(lambda: self.setEnabled(True))
