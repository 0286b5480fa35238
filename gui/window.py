"""The main window: a bar of pages, and an orderly close."""

from typing import Any

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QMainWindow, QMessageBox

from device.messages import Message, sentences
from engine.base.home import Home
from engine.records.entries import Control
from gui.help import Manual, about
from gui.jobs import Job
from gui.page_stack import PAGES, PageStack
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import menu_button
from gui.widgets.layouts import column, holder
from gui.widgets.top_bar import TopBar

_MANUAL_PAGES = (
    "operating",
    "records",
    "overview",
    "analysis",
    "records",
    "instrument",
    "administration",
)


class Window(QMainWindow):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.setWindowTitle(Message("window.demo_title") if home.demo else "Breathprint")
        self.session = Session(home, self)
        self.banner = Banner()
        self.session.told.connect(self.banner.tell)
        self.manual: Manual | None = None
        QShortcut(QKeySequence("F1"), self).activated.connect(self.show_manual)
        actions = {
            Message("window.manual"): self.show_manual,
            Message("window.about"): self.show_about,
        }
        self.bar = TopBar(self.session, menu_button(Message("window.help"), actions))
        self.tabs, self.outage = self.bar.tabs, Banner(lasting=True)
        self._stack = stack = PageStack(self.session)
        self.page = stack.page
        stack.built.connect(self._connect_page)
        for place, name in enumerate(PAGES):
            self.tabs.addTab(Message(f"window.page.{name}"))
            shortcut = QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self)
            shortcut.activated.connect(lambda place=place: self.tabs.setCurrentIndex(place))
        self.tabs.currentChanged.connect(lambda place: stack.show_page(list(PAGES)[place]))
        stack.show_page("bench")
        self.setCentralWidget(
            holder(column(self.bar, self.outage, self.banner, stack, spacing=0, grow=stack))
        )
        self.session.status_changed.connect(self._show_outage)
        self.session.cohort_wanted.connect(lambda: self.page("patients").cohort.begin())
        self.session.model_trained.connect(lambda model: self.go_to("models").show_new(model))
        self.session.patient_wanted.connect(lambda code: self.go_to("patients").look_up(code))
        self.session.evaluation_wanted.connect(
            lambda model, cohort: self.go_to("models").evaluate_on(model, cohort)
        )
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

    def go_to(self, name: str) -> Any:
        """Returns the page."""
        page = self.page(name)
        self.tabs.setCurrentIndex(list(PAGES).index(name))
        return page

    def _connect_page(self, name: str, page: Any) -> None:
        """Pages know nothing of each other, so what leads from one to another is here."""
        if name == "bench":
            page.connection.set_up_wanted.connect(
                lambda port: self.page("instrument").setup.begin_on(port)
            )
        elif name == "patients":
            page.cohort.chosen.connect(lambda cohort: self.go_to("analysis").open_source(cohort))
        elif name == "instrument":
            page.port_wanted.connect(self.page("bench").connection.close_link)
            page.control_wanted.connect(self._run_control)
            page.setup.saved.connect(lambda: self.go_to("bench"))
        elif name == "settings":
            page.lab.folder_moved.connect(self.close)

    def _run_control(self, kind: Control) -> None:
        bench = self.go_to("bench")
        if not self.session.testing:
            bench.intake.choose_control(kind)

    def _show_outage(self) -> None:
        outage = self.session.outage
        self.outage.error(outage and sentences(outage, Message("window.during_outage")))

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
        self.page("bench").connection.shut_down()
        for dialog in self.findChildren(QDialog):  # the set-up may hold a port
            dialog.done(0)
        jobs = self.findChildren(Job)
        for job in jobs:
            job.disown()
        for job in jobs:
            job.wait()
        self.session.close()
        event.accept()
