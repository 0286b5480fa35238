"""The main window: a bar of pages, and an orderly close."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QMainWindow, QMessageBox, QStackedWidget, QTabBar

import resources
from engine.home import Home
from gui.analysis.page import AnalysisPage
from gui.jobs import Job
from gui.live.page import LivePage
from gui.models.page import ModelsPage
from gui.patients.page import PatientsPage
from gui.session import Session
from gui.widgets import STRETCH, Banner, column, holder, label, row


class Window(QMainWindow):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.setWindowTitle("Breathprint demo" if home.demo else "Breathprint")
        self.session = Session(home, self)
        self.banner = Banner()
        self.session.told.connect(self.banner.tell)
        self.live = LivePage(self.session)
        self.patients = PatientsPage(self.session)
        self.models = ModelsPage(self.session)
        self.analysis = AnalysisPage(self.session)
        self.tabs, pages = QTabBar(drawBase=False), QStackedWidget()
        self.tabs.setProperty("role", "pages")
        titled = {
            "Test": self.live,
            "Patients": self.patients,
            "Analysis": self.analysis,
            "Models": self.models,
        }
        for place, (title, page) in enumerate(titled.items()):
            self.tabs.addTab(title)
            pages.addWidget(page)
            shortcut = QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self)
            shortcut.activated.connect(lambda place=place: self.tabs.setCurrentIndex(place))
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.setCentralWidget(
            holder(column(self._bar(), self.banner, pages, spacing=0, grow=pages))
        )
        self.resize(1320, 700)
        geometry = self.session.memory.value("geometry")
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)

    def _bar(self) -> QFrame:
        logo = label()
        logo.setPixmap(QIcon(str(resources.ICON)).pixmap(24, 24))
        demo = self.session.home.demo
        mode = (
            label("DEMO · separate records", "badge")
            if demo
            else label("For research use", "muted")
        )
        layout = row(
            14,
            logo,
            label("Breathprint", "brand"),
            18,
            self.tabs,
            STRETCH,
            column(STRETCH, mode, STRETCH),
            14,
        )
        return holder(layout, role="bar")

    def _confirm_stop(self) -> bool:
        question = "A test is running. Stop it and close? What was recorded is kept."
        yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
        return QMessageBox.question(self, "Breathprint", question, yes | no, no) == yes

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.testing and not self._confirm_stop():
            event.ignore()
            return
        self.session.memory.setValue("geometry", self.saveGeometry())
        self.hide()
        self.live.connection.shut_down()
        jobs = self.findChildren(Job)
        for job in jobs:
            job.disown()
        for job in jobs:
            job.wait()
        self.session.close()
        event.accept()
