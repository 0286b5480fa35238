"""Where a MySQL or MariaDB server is, and its password in the system's keyring."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass

from device.errors import UserError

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
            raise UserError("Enter the server's address, the database and the user.")

    def __str__(self) -> str:
        return f"{self.database} on {self.host}:{self.port}"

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
        return str(self).lower() == str(other).lower()

    def stored_password(self) -> str | None:
        import keyring  # finding its back ends takes a moment

        try:
            return keyring.get_password(_SERVICE, self.account)
        except Exception:  # each back end raises errors of its own
            return None

    def store_password(self, password: str) -> bool:
        """False where the system has no keyring. The password is then written nowhere."""
        import keyring

        try:
            keyring.set_password(_SERVICE, self.account, password)
        except Exception:  # each back end raises errors of its own
            return False
        return True

    def forget_password(self) -> None:
        import keyring

        with suppress(Exception):
            keyring.delete_password(_SERVICE, self.account)
