"""Where a MySQL or MariaDB server is, and its password in the system's keyring."""

__lazy_modules__ = ["keyring"]

import ipaddress
from contextlib import suppress
from dataclasses import dataclass

import keyring

from device.errors import UserError
from device.messages import Message

_SERVICE = "Breathprint"


@dataclass(frozen=True)
class Server:
    host: str
    user: str
    database: str = "breathprint"
    port: int = 3306
    certificate: str = ""
    """The file of the authority that signed the server's; empty for those the system trusts."""
    unverified: bool = False
    """The lab has chosen to do without verified TLS."""

    def __post_init__(self) -> None:
        if not (self.host and self.user and self.database):
            raise UserError(Message("database.server_incomplete"))

    def __str__(self) -> str:
        return Message("database.on_server", database=self.database, host=self.host, port=self.port)

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def needs_tls(self) -> bool:
        return not self.unverified and (bool(self.certificate) or not self.is_local)

    @property
    def account(self) -> str:
        return f"{self.user}@{self.host}:{self.port}"

    def is_same_database(self, other: Server | None) -> bool:
        places = (s and (s.host.lower(), s.port, s.database.lower()) for s in (self, other))
        return len(set(places)) == 1

    def stored_password(self) -> str | None:
        try:
            return keyring.get_password(_SERVICE, self.account)
        except Exception:  # each back end raises errors of its own
            return None

    def store_password(self, password: str) -> bool:
        """False where the system has no keyring. The password is then written nowhere."""
        try:
            keyring.set_password(_SERVICE, self.account, password)
        except Exception:  # each back end raises errors of its own
            return False
        return True

    def forget_password(self) -> None:
        with suppress(Exception):
            keyring.delete_password(_SERVICE, self.account)
