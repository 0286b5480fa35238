"""The Settings page."""

from PySide6.QtWidgets import QWidget

from gui.pages.settings.backups import BackupsForm
from gui.pages.settings.database import DatabaseForm
from gui.pages.settings.lab import LabForm
from gui.pages.settings.study import StudySection
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.layouts import card, column, even_row, lay_out_page, scrolling


class SettingsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.banner = Banner()
        self.study = StudySection(session, self.banner)
        self.database = DatabaseForm(session, self.banner)
        self.backups = BackupsForm(session, self.banner)
        self.lab = LabForm(session, self.banner)
        parts = (self.database, self.backups, self.lab)
        body = even_row(*(card(column(scrolling(part)), 16) for part in parts), spacing=12)
        lay_out_page(
            self, column(self.banner, card(column(self.study), 12), body, spacing=12, grow=body)
        )
