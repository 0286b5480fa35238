"""Keeping the records on this PC, or on a MySQL or MariaDB server."""

from contextlib import suppress

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.errors import UserError
from engine.base.progress import Progress
from engine.records.db.server import Server
from gui.jobs import Job
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.inputs import number
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, form, row

_NO_KEYRING = "This system has no keyring, so enter the password here after each start."


class DatabaseForm(QWidget):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self.job, self.ask = Job(self, lambda text: self._say(text, "bad")), Ask(self)
        self.place, self.verdict = label(wrap=True), label(wrap=True)
        self.host = QLineEdit(placeholderText="Name or address")
        self.port, self.database = number(1, 65535, Server.port), QLineEdit(Server.database)
        self.user, self.password = QLineEdit(), QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.certificate = QLineEdit(placeholderText="Trusted by the system")
        self.unverified = QCheckBox("Allow a connection without verified TLS")
        self.copy = QCheckBox("When moving, copy the present records along")
        self.copy.setChecked(True)
        self.test, self.use = button("Test", self._test), button("Use this server…", self._use)
        self.back = button("Keep the records on this PC again…", self._back, "link")
        authority = QWidget()
        authority.setLayout(row(self.certificate, button("…", self._ask_certificate)))
        fields = {
            "Server": self.host, "Port": self.port, "Database": self.database, "User": self.user,
            "Password": self.password, "Certificate": authority,
        }  # fmt: skip
        hint = (
            "Several stations can share a server. The password goes into the system's keyring. "
            "A server on another machine must prove its identity by TLS."
        )
        self.setLayout(
            column(
                label("Records", "title"), self.place, self.back, 8,
                label("MYSQL OR MARIADB SERVER", "caption"), label(hint, "muted", True),
                form(fields), self.unverified, self.copy, row(STRETCH, self.test, self.use),
                self.verdict, STRETCH,
            )
        )  # fmt: skip
        self._fill()
        session.status_changed.connect(self._offer)
        self._offer()
        self.password.returnPressed.connect(self.use.click)
        for changed in (self.host.textChanged, self.database.textChanged, self.port.valueChanged):
            changed.connect(self._offer)

    def _is_the_server_in_use(self) -> bool:
        server = self._session.is_open and self._session.lab.keeper.preferences.server
        with suppress(UserError):
            return bool(server and server.is_same_database(self._typed_server()))
        return False

    def _offer(self) -> None:
        """The server in use needs no move, only a password or a certificate."""
        same = self._is_the_server_in_use()
        self.use.setText("Connect" if same else "Use this server…")
        self.password.setPlaceholderText("Unchanged" * (same and not self._session.outage))

    def _fill(self) -> None:
        server = self._session.lab.keeper.preferences.server
        self.place.setText(f"On the server: {server}." if server else "On this PC, in SQLite.")
        self.back.setVisible(server is not None)
        self.password.clear()
        if server:
            for name in ("host", "database", "user", "certificate"):
                getattr(self, name).setText(getattr(server, name))
            self.port.setValue(server.port)
            self.unverified.setChecked(server.unverified)
        self._offer()

    def _say(self, text: str, tone: str) -> None:
        restyle(self.verdict, tone=tone)
        show_text(self.verdict, text)

    def _ask_certificate(self) -> None:
        kinds = "Certificates (*.pem *.crt *.cer);;All files (*)"
        if path := self._session.files.ask_file(self, "The authority's certificate", kinds):
            self.certificate.setText(str(path))

    def _typed_server(self) -> Server:
        host, user, database, certificate = (
            field.text().strip()
            for field in (self.host, self.user, self.database, self.certificate)
        )
        return Server(
            host, user, database, self.port.value(), certificate, self.unverified.isChecked()
        )

    def _server(self) -> Server | None:
        try:
            return self._typed_server()
        except UserError as error:
            self._say(str(error), "bad")
            return None

    def _test(self) -> None:
        def show(has_records: bool) -> None:
            tls = " over verified TLS" * bool(server and server.needs_tls)
            content = "holds Breathprint's records" if has_records else "is empty"
            self._say(f"✓ Connected{tls}. The database {content}.", "good")

        password, keeper = self.password.text(), self._session.lab.keeper
        if server := self._server():
            self._say("Connecting…", "muted")
            self.job.start(lambda _: keeper.try_server(server, password), show)

    def _use(self) -> None:
        if server := self._server():
            self._move(server, f"in {server}")

    def _back(self) -> None:
        self._move(None, "on this PC alone")

    def _move(self, server: Server | None, where: str) -> None:
        session, password = self._session, self.password.text()
        keeper = session.lab.keeper
        same = server is not None and self._is_the_server_in_use()
        copy = self.copy.isChecked() and not same

        def work(_: str, progress: Progress) -> bool:
            return keeper.move_to(server, password, copy, progress)

        def done(password_stored: bool) -> None:
            copied = " Every copied row was read back and compared." * copy
            self._say(f"✓ The records are now {where}.{copied}", "good")
            self._banner.tell(_NO_KEYRING * (not password_stored), "warn")
            self._fill()
            session.reload()

        if session.testing:
            self._say("A test is running. Move the records when it has ended.", "warn")
            return
        if same:
            self._say("Connecting…", "muted")
            self.job.start(lambda progress: work("", progress), done)
            return
        effect = "The present records are copied there, and checked."
        if not copy:
            effect = "Nothing is copied: you will see only the records that are there."
        text = f"Keep the records {where} from now on? {effect}"
        self.ask.begin("Copy and switch" if copy else "Switch", text, work, done, prompt="")
