"""The state that the pages share: the lab, its status, and the window's settings."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from device.messages import Message
from engine.base.dates import to_the_minute
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.status import Status
from engine.records.entries import Backup, Role
from gui.jobs import Job
from gui.profiles import Profiles
from gui.widgets.file_dialogs import FileDialogs

if TYPE_CHECKING:
    from engine.lab.lab import Lab

_POLL_MILLISECONDS = 10_000
_BACKUP_MILLISECONDS = 600_000


class Session(QObject):
    opened = Signal()
    """The lab exists, though its records may be out of reach."""
    replaced = Signal()
    """Other records have taken the place of those that were open."""
    models_changed = Signal()
    records_changed = Signal()
    status_changed = Signal()
    """`status`, or the state of the backups."""
    interrupted = Signal(object)
    """A test that a crash cut off, now filed."""
    cohort_wanted = Signal()
    patient_wanted = Signal(str)
    """By study code."""
    evaluation_wanted = Signal(object, object)
    """A model, and the cohort to evaluate it on."""
    model_trained = Signal(str)
    told = Signal(str, str)
    """A message for the whole window, and its tone."""

    def __init__(self, home: Home, parent: QObject) -> None:
        super().__init__(parent)
        self.home = home
        self.memory = QSettings(str(home.folder() / "window.ini"), QSettings.Format.IniFormat, self)
        self.files = FileDialogs(self.memory)
        self.profiles = Profiles(home, self.memory, self)
        self._lab: Lab | None = None
        self.testing = False
        self.status = Status()
        self.backup_problem = ""
        self.last_backup: Backup | None = None
        self.model_job, self._opening, self._polling = (Job(self, self._complain) for _ in range(3))
        self.backup_job = Job(self, self._backup_failed)
        self.model_job.ended.connect(self.models_changed)
        self._poller = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poller.timeout.connect(self.poll)
        self._backup_timer = QTimer(self, interval=_BACKUP_MILLISECONDS)
        self._backup_timer.timeout.connect(self.back_up)
        self.records_changed.connect(self._backup_soon)
        # Imported in the job, since the database library would delay the window.
        self._opening.start(
            lambda _: import_module("engine.lab.lab").Lab.open(home), self._take_lab
        )

    @property
    def is_open(self) -> bool:
        return self._lab is not None

    @property
    def lab(self) -> Lab:
        assert self._lab, "pages wait until the lab is open"
        return self._lab

    @property
    def outage(self) -> str:
        return self.status.outage

    @property
    def who(self) -> str:
        account = self._lab and self._lab.connection.account
        return account.name if account else ""

    def may(self, *roles: Role) -> bool:
        """Whether the signed-in person holds any of these roles."""
        account = self._lab and self._lab.connection.account
        return bool(account and account.has(*roles))

    def _complain(self, message: str) -> None:
        self.told.emit(message, "bad")

    def _take_lab(self, lab: Lab) -> None:
        self._lab = lab
        self._poller.start()
        self._backup_timer.start()
        self.opened.emit()
        if self.home.demo:
            self.admit()

    def admit(self) -> None:
        """Once someone has signed in."""
        self.reload()

    def reload(self) -> None:
        """At the start, and when the records have been replaced."""

        def done(status: Status) -> None:
            self._take_status(status)
            self.records_changed.emit()

        self.replaced.emit()
        self._polling.disown()
        self.model_job.start(lambda _: self.lab.catch_up(), done)

    def poll(self) -> None:
        """Follow what other stations have changed, and see whether a lost server is back."""

        def done(status: Status) -> None:
            before = self.status
            self._take_status(status)
            changed = self.status.has_changed_since(before)
            if changed or status.filed:
                self.records_changed.emit()
            if changed or self.lab.scorer.model_in_use() != model:
                self.models_changed.emit()

        if not (self.testing or self.model_job.running or self._polling.running):
            model = self.lab.scorer.model_in_use()
            self._polling.start(lambda _: self.lab.catch_up(), done)

    def _take_status(self, status: Status) -> None:
        before, self.status = self.status, status.following(self.status)
        if news := self.status.news_since(before):
            self.told.emit(news, "warn")
        if status.interrupted:
            self.interrupted.emit(status.interrupted)
        self.status_changed.emit()

    def backup_state(self) -> tuple[str, str]:
        """In a few words, and their tone."""
        if self.backup_problem:
            return Message("settings.backup_failed"), "bad"
        if last := self.last_backup:
            return Message("settings.backed_up", when=to_the_minute(last.made_at)), "muted"
        return Message("settings.no_backup"), "muted"

    def back_up(self, by_request: bool = False) -> None:
        backups, outage = self.lab.backups, self.outage

        def work(progress: Progress) -> None:
            try:
                if by_request or (not outage and backups.is_due()):
                    backups.make(by_request, progress)
                    self.backup_problem = ""
            finally:
                self.last_backup = backups.latest()

        if not self.backup_job.running and (by_request or not self.testing):
            self.backup_job.start(work, lambda _: self.status_changed.emit())
            self.status_changed.emit()

    def _backup_soon(self) -> None:
        """An erasure or a withdrawal makes one due at once. A failing one waits for the timer."""
        if not self.backup_problem:
            self.back_up()

    def _backup_failed(self, message: str) -> None:
        self.backup_problem = message
        self.status_changed.emit()

    def stop(self) -> None:
        """No more jobs begin by themselves."""
        self._poller.stop()
        self._backup_timer.stop()

    def close(self) -> None:
        if self._lab:
            self._lab.close()
