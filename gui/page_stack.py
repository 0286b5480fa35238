"""The window's pages. All but the first are imported in the background and built when wanted.

This is what keeps the start quick, so a page may import whatever it needs at its top.
"""

from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from device.messages import Message
from engine.records.entries import Role
from gui.jobs import Job
from gui.session import Session
from gui.widgets.placeholder import Placeholder

PAGES = {
    "bench": "gui.pages.bench.page:BenchPage",
    "patients": "gui.pages.patients.page:PatientsPage",
    "overview": "gui.pages.overview.page:OverviewPage",
    "analysis": "gui.pages.analysis.page:AnalysisPage",
    "models": "gui.pages.models.page:ModelsPage",
    "instrument": "gui.pages.instrument.page:InstrumentPage",
    "settings": "gui.pages.settings.page:SettingsPage",
}
_ROLES = {
    "bench": [Role.OPERATOR],
    "analysis": [Role.INVESTIGATOR],
    "models": [Role.INVESTIGATOR],
    "settings": [Role.INVESTIGATOR, Role.ADMINISTRATOR],
}
"""The other pages are for every role."""


class PageStack(QStackedWidget):
    built = Signal(str, QWidget)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pages: dict[str, Any] = {}
        self._wanted = "bench"
        self._imported = {"bench"}
        self._importing = Job(self, lambda message: session.told.emit(message, "bad"))
        self._loading = Placeholder(Message("window.loading"), "")
        self.addWidget(self._loading)
        session.opened.connect(self._import_next)

    def page(self, name: str) -> Any:
        """Built now if need be. But for the bench, that takes an open lab."""
        if name not in self.pages:
            self.pages[name] = page = resolve_name(PAGES[name])(self._session)
            self._imported.add(name)
            self.addWidget(page)
            self.built.emit(name, page)
        return self.pages[name]

    def allows(self, name: str) -> bool:
        session = self._session
        if not session.account:
            return not session.is_open or name == "analysis"
        return session.may(*_ROLES.get(name, Role)) or (name == "bench" and session.testing)

    def forget(self) -> None:
        """Drops every page but the bench, which holds the instrument."""
        for name in self.pages.keys() - {"bench"}:
            page = self.pages.pop(name)
            self.removeWidget(page)
            page.hide()
            for dialog in page.findChildren(QDialog):
                dialog.done(0)
            self._delete(page)

    def _delete(self, page: QWidget, is_idle: bool = False) -> None:
        """Once its jobs have stopped, and its dialogs' loops have ended."""
        jobs = page.findChildren(Job)
        for job in jobs:
            job.disown()
        if is_idle:
            page.deleteLater()
        else:
            QTimer.singleShot(
                50, page, lambda: self._delete(page, not any(j.has_threads for j in jobs))
            )

    def show_page(self, name: str) -> None:
        self._wanted = name
        self.setCurrentWidget(self.page(name) if name in self._imported else self._loading)

    def _import_next(self) -> None:
        def done(_: object) -> None:
            self._imported.add(name)
            if name == self._wanted:
                self.show_page(name)
            self._import_next()

        if waiting := [name for name in (self._wanted, *PAGES) if name not in self._imported]:
            name = waiting[0]
            self._importing.start(lambda _: import_module(PAGES[name].partition(":")[0]), done)
