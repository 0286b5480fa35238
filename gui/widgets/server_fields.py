"""The fields of a database server's address and account."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from device.messages import Message
from engine.records.entries import Server
from gui.widgets.buttons import button
from gui.widgets.file_dialogs import FileDialogs
from gui.widgets.inputs import number
from gui.widgets.layouts import column, form, holder, row
from gui.widgets.passwords import password_field


class ServerFields(QWidget):
    def __init__(self, files: FileDialogs, title_width: int = 72) -> None:
        super().__init__()
        self._files = files
        self.host = QLineEdit(placeholderText=Message("settings.host_hint"))
        self.port, self.database = number(1, 65535, Server.port), QLineEdit(Server.database)
        self.user, self.password = QLineEdit(), password_field()
        self.certificate = QLineEdit(placeholderText=Message("settings.certificate_hint"))
        self.unverified = QCheckBox(Message("settings.allow_unverified"))
        authority = holder(row(self.certificate, button("…", self._ask_certificate)))
        fields = {
            Message("settings.host"): self.host, Message("settings.port"): self.port,
            Message("settings.database"): self.database, Message("settings.user"): self.user,
            Message("settings.password"): self.password, Message("settings.certificate"): authority,
        }  # fmt: skip
        self.setLayout(column(form(fields, title_width), self.unverified))

    def fill(self, server: Server | None) -> None:
        self.password.setText("")
        if server:
            for name in ("host", "database", "user", "certificate"):
                getattr(self, name).setText(getattr(server, name))
            self.port.setValue(server.port)
            self.unverified.setChecked(server.unverified)

    def typed(self) -> Server:
        """Raises UserError while it is incomplete."""
        host, user, database, certificate = (
            field.text().strip()
            for field in (self.host, self.user, self.database, self.certificate)
        )
        return Server(
            host, user, database, self.port.value(), certificate, self.unverified.isChecked()
        )

    def _ask_certificate(self) -> None:
        kinds = Message("settings.certificate_files")
        if path := self._files.ask_file(self, Message("settings.name_certificate"), kinds):
            self.certificate.setText(str(path))
