"""The Settings page."""

from PySide6.QtWidgets import QWidget

from engine.records.entries import Role
from gui.pages.settings.accounts import AccountsSection
from gui.pages.settings.backups import BackupsForm
from gui.pages.settings.database import DatabaseForm
from gui.pages.settings.lab import LabForm
from gui.pages.settings.study import StudySection
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.layouts import card, column, even_row, lay_out_page, row, scrolling


class SettingsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.banner = Banner()
        self.study = StudySection(session, self.banner)
        self.database = DatabaseForm(session, self.banner)
        self.backups = BackupsForm(session, self.banner)
        self.lab = LabForm(session, self.banner)
        parts = (self.database, self.backups, self.lab)
        cards = [card(column(scrolling(part)), 16) for part in parts]
        body = even_row(*cards, spacing=12)
        self.accounts = AccountsSection(session, self.banner)
        study, accounts = (card(column(part), 12) for part in (self.study, self.accounts))
        if not session.may(Role.ADMINISTRATOR):
            for each in (accounts, *cards[:2]):
                each.hide()
        elif session.home.demo:
            accounts.hide()
        lay_out_page(
            self,
            column(
                self.banner,
                row(study, accounts, spacing=12, grow=study),
                body,
                spacing=12,
                grow=body,
            ),
        )
