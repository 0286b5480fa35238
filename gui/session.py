"""The state that the pages share: the lab, its status, and the window's settings."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QWidget

from device.messages import Message
from engine.base.dates import to_the_minute
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.status import Status
from engine.records.entries import Account, Backup, Role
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
    locked = Signal()
    admitted = Signal(bool)
    """The pages may be shown. With True, to someone else than before."""
    rights_changed = Signal()
    """What the signed-in person may do or see."""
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
        self.testing, self.is_locked = False, not home.demo
        self._admitted: str | None = None
        """Whose the pages are: an account's id, or empty for someone without."""
        self._rights: object = None
        self.status = Status()
        self.backup_problem = ""
        self.last_backup: Backup | None = None
        self.model_job, self._opening, self._polling = (Job(self, self._complain) for _ in range(3))
        self._signing_out = Job(self, self._complain)
        self.backup_job = Job(self, self._backup_failed)
        self.model_job.ended.connect(self.models_changed)
        self._poller = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poller.timeout.connect(self.poll)
        self._backup_timer = QTimer(self, interval=_BACKUP_MILLISECONDS)
        self._backup_timer.timeout.connect(self.back_up)
        self.records_changed.connect(self._backup_soon)
        # Once the window is built, as the import would compete with that.
        self._starter = QTimer(self, singleShot=True, interval=0)
        self._starter.timeout.connect(self._open_lab)
        self._starter.start()

    def _open_lab(self) -> None:
        """Imported in the job, since the database library would delay the window."""
        self._opening.start(
            lambda _: import_module("engine.lab.lab").Lab.open(self.home), self._take_lab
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
    def account(self) -> Account | None:
        """It stays while the window is locked, so that what they began can finish."""
        return self._lab.connection.account if self._lab else None

    @property
    def who(self) -> str:
        return account.name if (account := self.account) else ""

    def may(self, *roles: Role) -> bool:
        """Whether the signed-in person holds any of these roles."""
        return bool((account := self.account) and account.has(*roles))

    def restrict[Control: QWidget](self, control: Control, *roles: Role) -> Control:
        """Hides it from someone without any of these roles. Each person gets new pages."""
        if not self.may(*roles):
            control.hide()
        return control

    def only[Title, Deed](self, actions: dict[Title, Deed], *roles: Role) -> dict[Title, Deed]:
        """A menu's actions, or none for someone without any of these roles."""
        return actions if self.may(*roles) else {}

    @property
    def sees_diagnoses(self) -> bool:
        return bool((account := self.account) and account.sees_diagnoses(self.status.blinded))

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
        """Once someone has signed in, or has chosen to go on without."""
        before, account = self._admitted, self.account
        self._admitted, self.is_locked = account.id if account else "", False
        is_another = before != self._admitted
        if is_another:
            self._rights = self._present_rights()
            self.told.emit("", "")
        self.admitted.emit(is_another)
        if account:
            self.memory.setValue("account", account.name)
            self.reload() if is_another and not self.testing else self.poll()
        self._follow_rights()

    def admit_guest(self) -> None:
        self._polling.disown()
        self._signing_out.start(lambda _: self.lab.entrance.sign_out(), lambda _: self.admit())

    def lock(self) -> None:
        if not (self.is_locked or self.home.demo):
            self.is_locked = True
            self.locked.emit()

    def _present_rights(self) -> object:
        account, blinded = self.account, self.status.blinded
        return account and (account, account.sees_results(blinded), self.sees_diagnoses)

    def _follow_rights(self) -> None:
        """Another station may have changed the account, or blinded the study."""
        if self._admitted and not self.account:
            self._admitted = None
            self.lock()
        if not self.is_locked and self._rights != (rights := self._present_rights()):
            self._rights = rights
            self.rights_changed.emit()

    def reload(self) -> None:
        """At the start, and when the records have been replaced."""

        def done(status: Status) -> None:
            self._take_status(status)
            self.records_changed.emit()

        self.profiles.choose(self.profiles.chosen)  # a restore may have brought some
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

        is_busy = self.testing or self.model_job.running or self._polling.running
        if not self.account:
            self._follow_rights()
        elif not is_busy:
            model = self.lab.scorer.model_in_use()
            self._polling.start(lambda _: self.lab.catch_up(), done)

    def _take_status(self, status: Status) -> None:
        before, self.status = self.status, status.following(self.status)
        if news := self.status.news_since(before, self.may):
            self.told.emit(news, "warn")
        if status.interrupted:
            self.interrupted.emit(status.interrupted)
        self._follow_rights()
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

        if self.account and not self.backup_job.running and (by_request or not self.testing):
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
        self._starter.stop()
        self._poller.stop()
        self._backup_timer.stop()

    def close(self) -> None:
        if self._lab:
            self._lab.close()
