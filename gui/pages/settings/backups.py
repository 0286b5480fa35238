"""The backup folder, the backups in it, and restoring one."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from device.messages import listed
from engine.base.progress import Progress
from engine.records.entries import Backup
from gui.jobs import Job
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.table import Rows

_HINT = (
    "Made every four hours while the records change, and on closing. The last of each of 7 days "
    "and 12 months is kept. Choose a folder on another disk, or a failed disk takes both."
)


def backup_state(session: Session) -> tuple[str, str]:
    """In a few words, and their tone."""
    last = session.last_backup
    if session.backup_problem:
        return "⚠ Backup failed", "bad"
    if last:
        return f"Backed up {last.made_at.astimezone():%Y-%m-%d %H:%M}", "muted"
    return "No backup yet", "muted"


def _cells(backup: Backup) -> list[str]:
    return [f"{backup.made_at.astimezone():%Y-%m-%d %H:%M}", backup.occasion.capitalize()]


class BackupsForm(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self._listing, self._changing = Job(self, banner.error), Job(self, banner.error)
        self.ask = Ask(self)
        self.state, self.folder = label(wrap=True), label(role="muted", wrap=True)
        self.backups = Rows("Made", "Occasion")
        self.now = button("Back up now", lambda: session.back_up(by_request=True))
        self.restore = button("Restore…", lambda: self.restore_from(self.backups.current().path))
        change = button("Change…", self._ask_folder, "link")
        other = button("Restore a file…", self._ask_file, "link")
        self.setLayout(
            column(
                label("Backups", "title"), self.state, label(_HINT, "muted", True), 8,
                row(label("FOLDER", "caption"), STRETCH, change), self.folder, self.backups,
                row(other, STRETCH, self.restore, self.now), grow=self.backups,
            )
        )  # fmt: skip
        session.status_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        def show(backups: list[Backup]) -> None:
            if backups != self.backups.entries:
                self.backups.fill(backups, _cells)
                self.backups.choose()
            self.restore.setEnabled(bool(backups))

        session = self._session
        text, tone = backup_state(session)
        self.state.setText(f"{text}. {session.backup_problem}")
        restyle(self.state, tone=tone * bool(session.backup_problem))
        self.now.setEnabled(not session.backup_job.running)
        backups = session.lab.keeper.backups
        self.folder.setText(str(backups.folder))
        self._listing.start(lambda _: backups.all(), show)

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, "Folder for backups"):
            self.use_folder(folder)

    def use_folder(self, folder: Path) -> None:
        keeper = self._session.lab.keeper
        self._changing.start(
            lambda _: keeper.use_backup_folder(folder),
            lambda _: self._session.back_up(by_request=True),
        )

    def _ask_file(self) -> None:
        kinds = "Backups (*.sqlite);;All files (*)"
        if path := self._session.files.ask_file(self, "Restore a backup", kinds):
            self.restore_from(path)

    def restore_from(self, path: Path) -> None:
        session = self._session
        keeper = session.lab.keeper

        def work(_: str, progress: Progress) -> None:
            keeper.restore(path, progress)

        def done(_: None) -> None:
            self._banner.tell("The backup is restored, and every row was checked.")
            session.reload()

        def ask(missing: list[str]) -> None:
            whose = " of every station" * bool(keeper.preferences.server)
            made = (_cells(each)[0] for each in self.backups.entries if each.path == path)
            lost = f" That removes {listed(missing)}, and" if missing else " That"
            text = (
                f"Replace the records{whose} with those of {next(made, path.name)}?{lost} undoes "
                "all edits since.\n\nThe present records are backed up first. The audit trail is "
                "kept, and so are erasures, withdrawn consent and blinded mode."
            )
            self.ask.begin("Restore", text, work, done, prompt="")

        if session.testing:
            self._banner.tell("A test is running. Restore the backup when it has ended.", "warn")
        else:
            self._changing.start(lambda _: keeper.missing_from(path), ask)
