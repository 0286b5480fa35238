"""Fields for passwords."""

from PySide6.QtWidgets import QLineEdit

from device.errors import UserError
from device.messages import Message


def password_field(hint: str = "") -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=hint)


class NewPassword:
    """It is typed twice."""

    def __init__(self) -> None:
        self.first = password_field(Message("accounts.password_hint"))
        self.second = password_field()

    def rows(self, title: str = Message("accounts.new_password")) -> dict[str, QLineEdit]:
        return {title: self.first, Message("accounts.again"): self.second}

    def text(self) -> str:
        if self.first.text() != self.second.text():
            raise UserError(Message("accounts.passwords_differ"))
        return self.first.text()

    def clear(self) -> None:
        for field in (self.first, self.second):
            field.setText("")
