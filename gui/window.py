"""The main window: a bar of pages, and an orderly close."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QWidget

from device.messages import Message
from engine.base.home import Home
from engine.lab.cohort import Cohort
from engine.records.entries import Control
from gui.help import Manual, about
from gui.jobs import Job
from gui.pages.analysis.page import AnalysisPage
from gui.pages.bench.page import LivePage
from gui.pages.instrument.page import InstrumentPage
from gui.pages.models.page import ModelsPage
from gui.pages.patients.cohort_dialog import CohortDialog
from gui.pages.patients.page import PatientsPage
from gui.pages.settings.page import SettingsPage
from gui.session import Session
from gui.widgets.parts import Banner, column, holder, menu_button
from gui.widgets.top_bar import TopBar

_MANUAL_PAGES = ("operating", "records", "analysis", "records", "instrument", "administration")
_MEANWHILE = Message("window.during_outage")


class Window(QMainWindow):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.setWindowTitle(Message("window.demo_title") if home.demo else "Breathprint")
        self.session = Session(home, self)
        self.banner = Banner()
        self.session.told.connect(self.banner.tell)
        self.live = LivePage(self.session)
        self.patients = PatientsPage(self.session)
        self.models = ModelsPage(self.session)
        self.analysis = AnalysisPage(self.session)
        self.instrument = InstrumentPage(self.session)
        self.settings = SettingsPage(self.session)
        self.manual: Manual | None = None
        QShortcut(QKeySequence("F1"), self).activated.connect(self.show_manual)
        self.cohort = CohortDialog(self.session, self)
        self.bar, self.outage, self._pages = (
            TopBar(
                self.session,
                menu_button(
                    Message("window.help"),
                    {
                        Message("window.manual"): self.show_manual,
                        Message("window.about"): self.show_about,
                    },
                ),
            ),
            Banner(lasting=True),
            QStackedWidget(),
        )
        self.tabs, pages = self.bar.tabs, self._pages
        titled = {
            "Test": self.live,
            "Patients": self.patients,
            "Analysis": self.analysis,
            "Models": self.models,
            "Instrument": self.instrument,
            "Settings": self.settings,
        }
        for place, (title, page) in enumerate(titled.items()):
            self.tabs.addTab(title)
            pages.addWidget(page)
            shortcut = QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self)
            shortcut.activated.connect(lambda place=place: self.tabs.setCurrentIndex(place))
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.setCentralWidget(
            holder(column(self.bar, self.outage, self.banner, pages, spacing=0, grow=pages))
        )
        self.session.status_changed.connect(self._show_outage)
        self.session.cohort_wanted.connect(self.cohort.begin)
        self.session.model_trained.connect(lambda: self._go_to(self.models))
        self.cohort.chosen.connect(self._analyse)
        self.settings.lab.folder_moved.connect(self.close)
        self.instrument.port_wanted.connect(self.live.connection.hang_up)
        self.live.connection.set_up_wanted.connect(self.instrument.setup.begin_on)
        self.instrument.control_wanted.connect(self._run_control)
        self.instrument.setup.saved.connect(lambda: self._go_to(self.live))
        self.resize(1320, 700)
        geometry = self.session.memory.value("geometry")
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)

    def show_manual(self) -> None:
        """At what is said of the page in view."""
        self.manual = self.manual or Manual(self)
        self.manual.open_at(_MANUAL_PAGES[self.tabs.currentIndex()])

    def show_about(self) -> QMessageBox:
        return about(self, self.session.home)

    def _go_to(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def _analyse(self, cohort: Cohort) -> None:
        self._go_to(self.analysis)
        self.analysis.open_source(cohort)

    def _run_control(self, kind: Control) -> None:
        self._go_to(self.live)
        if not self.session.testing:
            self.live.intake.choose_control(kind)

    def _show_outage(self) -> None:
        self.outage.error(self.session.outage and f"{self.session.outage} {_MEANWHILE}")

    def _confirm_stop(self) -> bool:
        question = Message("window.confirm_stop")
        yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
        return QMessageBox.question(self, "Breathprint", question, yes | no, no) == yes

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.testing and not self._confirm_stop():
            event.ignore()
            return
        self.session.memory.setValue("geometry", self.saveGeometry())
        self.hide()
        self.session.stop()
        self.live.connection.shut_down()
        self.instrument.setup.done(0)
        jobs = self.findChildren(Job)
        for job in jobs:
            job.disown()
        for job in jobs:
            job.wait()
        self.session.close()
        event.accept()
