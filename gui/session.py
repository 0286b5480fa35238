"""What the pages share: the station, the state of its records, and what the window remembers."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from device.errors import UserError
from device.messages import listed
from engine.base.home import Home
from engine.base.progress import Progress
from engine.base.text import counted
from engine.lab.unfiled_tests import UnfiledTest
from engine.records.entries import Backup, Todo
from engine.records.patient import Consent, Patient
from gui.jobs import Job
from gui.profiles import Profiles
from gui.widgets.file_dialogs import FileDialogs

if TYPE_CHECKING:
    from engine.lab.lab import Lab, Status
    from engine.records.store import Records

_POLL_MILLISECONDS = 10_000
_BACKUP_MILLISECONDS = 600_000


class Session(QObject):
    opened = Signal()
    """The station exists, though its records may be out of reach."""
    replaced = Signal()
    """Other records have taken the place of those that were open."""
    models_changed = Signal()
    records_changed = Signal()
    status_changed = Signal()
    """`outage`, `blinded`, `unmatched`, or the state of the backups."""
    interrupted = Signal(object)
    """A test that a crash cut off, now filed."""
    cohort_wanted = Signal()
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
        self.testing = self.blinded = False
        self.outage = self.backup_problem = ""
        self.unmatched: list[UnfiledTest] = []
        self.todos: list[Todo] = []
        self.last_backup: Backup | None = None
        self._problems: list[str] = []
        self._changed_at: datetime | None = None
        self.model_job, self._opening, self._polling = (Job(self, self._complain) for _ in range(3))
        self.backup_job = Job(self, self._backup_failed)
        self.model_job.ended.connect(self.models_changed)
        self._poller = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poller.timeout.connect(self.poll)
        self._backup_timer = QTimer(self, interval=_BACKUP_MILLISECONDS)
        self._backup_timer.timeout.connect(self.back_up)
        self.records_changed.connect(self._backup_soon)
        self._opening.start(self._open, self._take_station)

    @property
    def is_open(self) -> bool:
        return self._lab is not None

    @property
    def lab(self) -> Lab:
        assert self._lab, "pages stay disabled until the station is open"
        return self._lab

    @property
    def records(self) -> Records:
        """For jobs only: it may have to connect."""
        return self.lab.records

    def _complain(self, message: str) -> None:
        self.told.emit(message, "bad")

    def _open(self, _: Progress) -> Lab:
        from engine.lab.lab import Lab  # the database library would delay the window

        station = Lab(self.home)
        with suppress(UserError):  # catching up reports it
            if self.home.demo and not station.records.patients.find(limit=1):
                station.records.patients.register(Patient("DEMO-001", consent=Consent.GIVEN))
        return station

    def _take_station(self, station: Lab) -> None:
        self._lab = station
        self.reload()
        self._poller.start()
        self._backup_timer.start()
        self.opened.emit()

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
            changed = (bool(status.outage), status.changed_at) != (
                bool(self.outage),
                self._changed_at,
            )
            self._take_status(status)
            if changed or status.filed:
                self.records_changed.emit()
            if changed or self.lab.scorer.model_in_use() != model:
                self.models_changed.emit()

        if not (self.testing or self.model_job.running or self._polling.running):
            model = self.lab.scorer.model_in_use()
            self._polling.start(lambda _: self.lab.catch_up(), done)

    def _take_status(self, status: Status) -> None:
        news = [problem for problem in status.problems if problem not in self._problems]
        if codes := [test.patient.study_code for test in status.filed]:
            news.append(f"Filed {counted(len(codes), 'test')} from the journal: {listed(codes)}.")
        if len(status.unmatched) > len(self.unmatched):
            news.append("A test's study code matches nobody. File it on the Patients page.")
        if not status.outage and len(status.todos) > len(self.todos):
            news.append(
                f"The to-do list on the Patients page has {counted(len(status.todos), 'item')}."
            )
        if news:
            self.told.emit(" ".join(news), "warn")
        if status.interrupted:
            self.interrupted.emit(status.interrupted)
        self.outage = status.outage
        if not status.outage:
            self._problems, self.unmatched = status.problems, status.unmatched
            self.todos = status.todos
            self.blinded, self._changed_at = status.blinded, status.changed_at
        self.status_changed.emit()

    def back_up(self, by_request: bool = False) -> None:
        keeper, outage = self.lab.keeper, self.outage

        def work(progress: Progress) -> None:
            try:
                if by_request or (not outage and keeper.backup_is_due()):
                    keeper.back_up(by_request, progress)
                    self.backup_problem = ""
            finally:
                self.last_backup = next(iter(keeper.backups.all()), None)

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
