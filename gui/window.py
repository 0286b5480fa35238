"""The main window: a bar of pages, and an orderly close."""

from typing import Any

from PySide6.QtCore import QByteArray, QSignalBlocker
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QMainWindow, QMessageBox

from device.messages import Message, sentences
from engine.base.home import Home
from engine.records.entries import Control
from gui.entrance.screen import Entrance
from gui.help import Manual, about
from gui.jobs import Job
from gui.lock import KEYS, HiddenDialogs, IdleWatch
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
            shortcut.activated.connect(lambda name=name: self._choose(name))
        self.tabs.currentChanged.connect(lambda place: stack.show_page(list(PAGES)[place]))
        stack.show_page("bench")
        self._pages = holder(
            column(self.bar, self.outage, self.banner, stack, spacing=0, grow=stack)
        )
        self._layout = column(self._pages, spacing=0)
        self.setCentralWidget(holder(self._layout))
        self.session.admitted.connect(self._admit)
        self.session.rights_changed.connect(self._renew_pages)
        self.session.records_changed.connect(self._offer_pages)
        if not home.demo:
            self._add_entrance()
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

    def _add_entrance(self) -> None:
        session, bench = self.session, self.page("bench")
        self.entrance = Entrance(session, bench.state, bench.take)
        self._layout.addWidget(self.entrance)
        self.idle, self._dialogs = (
            IdleWatch(session, self.change_user),
            HiddenDialogs(self, self.entrance),
        )
        QShortcut(KEYS, self).activated.connect(self.change_user)
        self.bar.change_wanted.connect(self.change_user)
        session.locked.connect(self._lock)
        self._lock()

    def change_user(self) -> None:
        if not self.session.is_locked:
            self.session.lock()
            self.entrance.ask_name()

    def _lock(self) -> None:
        self._pages.hide()
        self._dialogs.hide()
        self.entrance.show()
        self.entrance.begin()

    def _admit(self, is_another: bool) -> None:
        if self.session.home.demo:
            return
        self.entrance.end()
        self.entrance.hide()
        if is_another:
            self._dialogs.discard()
            self.page("bench").forget()
            self._renew_pages(from_first=True)
        self._pages.show()
        self._dialogs.bring_back()
        if is_another and self.page("bench").isVisible():
            self.page("bench").intake.picker.setFocus()

    def _renew_pages(self, from_first: bool = False) -> None:
        """Nothing stays that was shown to someone with other rights."""
        self._stack.forget()
        self._offer_pages(from_first)
        self._stack.show_page(list(PAGES)[self.tabs.currentIndex()])
        self._show_outage()

    def _offer_pages(self, from_first: bool = False) -> None:
        allowed, shown = list(map(self._stack.allows, PAGES)), self.tabs.currentIndex()
        with QSignalBlocker(self.tabs):  # or each page on the way would be built
            for place, is_allowed in enumerate(allowed):
                if is_allowed != self.tabs.isTabVisible(place):  # or Qt forgets to lay them out
                    self.tabs.setTabVisible(place, is_allowed)
            self.tabs.updateGeometry()
            self.tabs.setCurrentIndex(
                allowed.index(True) if from_first or not allowed[shown] else shown
            )
        if self.tabs.currentIndex() != shown:
            self._stack.show_page(list(PAGES)[self.tabs.currentIndex()])

    def _choose(self, name: str) -> None:
        if self._stack.allows(name) and not self.session.is_locked:
            self.tabs.setCurrentIndex(list(PAGES).index(name))

    def show_manual(self) -> None:
        """At what is said of the page in view."""
        self.manual = self.manual or Manual(self)
        page = _MANUAL_PAGES[self.tabs.currentIndex()]
        self.manual.open_at("administration" if self.session.is_locked else page)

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
        outage = self.session.outage if self.session.account else ""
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
