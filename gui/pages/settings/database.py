"""The form that keeps the records on this PC, or on a MySQL or MariaDB server."""

from contextlib import suppress

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.errors import UserError
from device.messages import Message, paragraphs, sentences
from engine.base.progress import Progress
from engine.records.entries import OtherLab, Server
from gui.jobs import Job
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, form, holder, row
from gui.widgets.passwords import password_field
from gui.widgets.server_fields import ServerFields


class DatabaseForm(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self.job, self.ask = Job(self, lambda text: self._say(text, "bad")), Ask(self)
        self.place, self.verdict = label(wrap=True), label(wrap=True)
        self.server = fields = ServerFields(session.files)
        self.their_name, self.their_password = QLineEdit(), password_field()
        theirs = {
            Message("accounts.their_name"): self.their_name,
            Message("settings.password"): self.their_password,
        }
        self.ask_theirs = Ask(self, holder(form(theirs)))
        self.copy = QCheckBox(Message("settings.copy_records"))
        self.copy.setChecked(True)
        self.test = button(Message("settings.try_server"), self._test)
        self.use = button(Message("settings.use_server"), self._use)
        self.back = button(Message("settings.use_this_pc"), self._move, "link")
        hint = Message("settings.server_hint")
        self.setLayout(
            column(
                label(Message("settings.records"), "title"), self.place, self.back, 8,
                label(Message("settings.server_caption"), "caption"), label(hint, "muted", True),
                fields, self.copy, row(STRETCH, self.test, self.use),
                self.verdict, STRETCH,
            )
        )  # fmt: skip
        self._fill()
        session.status_changed.connect(self._offer)
        self._offer()
        self.server.password.returnPressed.connect(self.use.click)
        for changed in (
            fields.host.textChanged,
            fields.database.textChanged,
            fields.port.valueChanged,
        ):
            changed.connect(self._offer)

    def _is_the_server_in_use(self) -> bool:
        server = self._session.lab.settings.server
        with suppress(UserError):
            return bool(server and server.is_same_database(self.server.typed()))
        return False

    def _offer(self) -> None:
        """The server in use needs no move, only a password or a certificate."""
        same = self._is_the_server_in_use()
        self.use.setText(Message("settings.connect" if same else "settings.use_server"))
        self.server.password.setPlaceholderText(
            Message("settings.password_unchanged") if same and not self._session.outage else ""
        )

    def _fill(self) -> None:
        server = self._session.lab.settings.server
        self.place.setText(
            Message("settings.on_server" if server else "settings.on_this_pc", server=server)
        )
        self.back.setVisible(server is not None)
        self.server.fill(server)
        self._offer()

    def _say(self, text: str, tone: str) -> None:
        restyle(self.verdict, tone=tone)
        show_text(self.verdict, text)

    def _server(self) -> Server | None:
        try:
            return self.server.typed()
        except UserError as error:
            self._say(str(error), "bad")
            return None

    def _test(self) -> None:
        def show(has_records: bool) -> None:
            tls = server and server.needs_tls
            connected = Message("settings.connected_tls" if tls else "settings.connected")
            content = Message(
                "settings.database_has_records" if has_records else "settings.database_empty"
            )
            self._say(sentences(connected, content), "good")

        password, settings = self.server.password.text(), self._session.lab.settings
        if server := self._server():
            self._say(Message("settings.connecting"), "muted")
            self.job.start(lambda _: settings.try_server(server, password), show)

    def _use(self) -> None:
        if server := self._server():
            self._move(server)

    def _move(self, server: Server | None = None) -> None:
        session, password = self._session, self.server.password.text()
        same = server is not None and self._is_the_server_in_use()
        copy, place = self.copy.isChecked() and not same, "server" if server else "pc"

        def work(progress: Progress) -> bool | OtherLab:
            try:
                return session.lab.settings.move_to(server, password, copy, progress)
            except OtherLab as other:
                return other

        def join(_: str, progress: Progress) -> bool:
            theirs = self.their_name.text(), self.their_password.text()
            return session.lab.settings.move_to(server, password, copy, progress, theirs)

        def joined(password_stored: bool) -> None:
            done(password_stored)
            session.admit()

        def done(password_stored: bool | OtherLab) -> None:
            if isinstance(password_stored, OtherLab):
                effect = Message("accounts.other_lab_effect")
                text = paragraphs(str(password_stored), effect)
                self.their_password.setText("")
                self.ask_theirs.begin(Message("accounts.join_other"), text, join, joined, prompt="")
                return
            moved = Message(f"settings.moved_to_{place}", server=server)
            self._say(sentences(moved, Message("settings.copy_checked") if copy else ""), "good")
            self._banner.tell("" if password_stored else Message("settings.no_keyring"), "warn")
            self._fill()
            session.reload()

        if same:
            self._say(Message("settings.connecting"), "muted")
            self.job.start(work, done)
            return
        question = Message(f"settings.move_to_{place}", server=server)
        action = Message("settings.copy_and_switch" if copy else "settings.switch")
        text = sentences(
            question, Message("settings.will_copy" if copy else "settings.will_not_copy")
        )
        self.ask.begin(action, text, lambda _, progress: work(progress), done, prompt="")
