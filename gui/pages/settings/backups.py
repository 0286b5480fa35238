"""The backup folder, the backups in it, and restoring one."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from device.messages import Message, listed, paragraphs, sentences
from engine.base.dates import to_the_minute
from engine.base.progress import Progress
from engine.records.entries import Backup
from gui.jobs import Job
from gui.pages.settings.recovery_key import RecoveryKeyDialog
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.table import Rows


def _cells(backup: Backup) -> list[str]:
    return [to_the_minute(backup.made_at), backup.label]


class BackupsForm(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self._listing, self._changing = Job(self, banner.error), Job(self, banner.error)
        self.ask = Ask(self)
        self.state, self.folder = label(wrap=True), label(role="muted", wrap=True)
        self.backups = Rows(Message("settings.backup_made"), Message("settings.backup_occasion"))
        self.now = button(Message("settings.back_up_now"), lambda: session.back_up(by_request=True))
        self.restore = button(
            Message("settings.ask_restore"), lambda: self.restore_from(self.backups.current().path)
        )
        change = button(Message("settings.change_folder"), self._ask_folder, "link")
        other = button(Message("settings.ask_restore_file"), self._ask_file, "link")
        self.key_dialog = RecoveryKeyDialog(session, self)
        self.key_dialog.accepted.connect(lambda: banner.tell(Message("settings.key_issued")))
        new_key = button(Message("settings.ask_new_key"), self.key_dialog.begin, "link")
        if session.home.demo:
            new_key.hide()
        title = label(Message("settings.backups"), "title")
        hint = label(Message("settings.backups_hint"), "muted", True)
        caption = label(Message("settings.backup_folder_caption"), "caption")
        self.setLayout(
            column(
                row(title, STRETCH, new_key), self.state, hint, 8, row(caption, STRETCH, change),
                self.folder, self.backups, row(other, STRETCH, self.restore, self.now),
                grow=self.backups,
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
        text, tone = session.backup_state()
        problem = session.backup_problem
        self.state.setText(Message("settings.backup_state", state=text, problem=problem))
        restyle(self.state, tone=tone if problem else "")
        self.now.setEnabled(not session.backup_job.running)
        backups = session.lab.backups
        self.folder.setText(str(backups.folder))
        self._listing.start(lambda _: backups.all(), show)

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, Message("settings.name_backup_folder")):
            self.use_folder(folder)

    def use_folder(self, folder: Path) -> None:
        self._changing.start(
            lambda _: self._session.lab.backups.use_folder(folder),
            lambda _: self._session.back_up(by_request=True),
        )

    def _ask_file(self) -> None:
        kinds = Message("settings.backup_files")
        if path := self._session.files.ask_file(self, Message("settings.name_backup"), kinds):
            self.restore_from(path)

    def restore_from(self, path: Path) -> None:
        """Another lab's backup asks for its recovery key first."""
        backups = self._session.lab.backups

        def preview(recovery_key: str, _: Progress) -> tuple[list[str], str]:
            return backups.preview_restore(path, recovery_key), recovery_key

        def confirm(found: tuple[list[str], str]) -> None:
            self._confirm_restore(path, *found)

        def go_on(needs_key: bool) -> None:
            if needs_key:
                action, why = Message("settings.open_backup"), Message("lab.recovery_key_needed")
                self.ask.begin(action, why, preview, confirm, Message("accounts.recovery_key"))
            else:
                self._changing.start(lambda progress: preview("", progress), confirm)

        self._changing.start(lambda _: backups.needs_recovery_key(path), go_on)

    def _confirm_restore(self, path: Path, missing: list[str], recovery_key: str) -> None:
        session = self._session
        backups = session.lab.backups

        def work(_: str, progress: Progress) -> None:
            backups.restore(path, progress, self.ask.given_password, recovery_key)

        def done(_: None) -> None:
            self._banner.tell(Message("settings.restored"))
            session.reload()

        made = (_cells(each)[0] for each in self.backups.entries if each.path == path)
        backup = next(made, path.name)
        shared = session.lab.settings.server
        question = Message(
            "settings.restore_everywhere" if shared else "settings.restore_question", backup=backup
        )
        removes = Message("settings.restore_removes", missing=listed(missing))
        effect = removes if missing else Message("settings.restore_undoes")
        text = paragraphs(sentences(question, effect), Message("settings.restore_keeps"))
        self.ask.begin(Message("settings.restore"), text, work, done, "", not session.home.demo)
