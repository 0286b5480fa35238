"""Use cases of this station: its name, its idle lock, and where its records are kept."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.keys import Wrapped, key_id
from engine.base.progress import Progress
from engine.base.text import tidy
from engine.lab.keys import KeyUseCases
from engine.lab.passwords import store_password
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.records import accounts
from engine.records.backup.restoring import take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.db.database import OnServer
from engine.records.db.upgrade import revision_of
from engine.records.entries import Account, Change, Occasion, OtherLab, Role, Server

LONGEST_IDLE_MINUTES = 480


@dataclass(frozen=True, repr=False)
class _OtherLab:
    key: bytes
    recovery: Wrapped
    rows: dict[str, Any]
    administrator: Account


class SettingsUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, keys: KeyUseCases) -> None:
        super().__init__(connection)
        self._keys = keys

    @property
    def idle_minutes(self) -> int:
        """After which this station's window locks."""
        return self._connection.preferences.idle_minutes

    def set_idle_minutes(self, minutes: int) -> None:
        self._require(Role.ADMINISTRATOR)
        if not 1 <= minutes <= LONGEST_IDLE_MINUTES:
            raise UserError(Message("accounts.idle_range", most=LONGEST_IDLE_MINUTES))
        changed = Change(Message("audit.field.minutes"), str(self.idle_minutes), str(minutes))
        self._records.audit.note(Message("audit.idle_lock_changed"), changed)
        self._connection.change(idle_minutes=minutes)

    @property
    def station(self) -> str:
        return self._connection.preferences.station

    def has_instrument_history(self) -> bool:
        """It stays with the station's present name."""
        self._require(Role.ADMINISTRATOR)
        return any(each.station == self.station for each in self._records.instruments.revisions())

    def rename_station(self, name: str) -> None:
        self._require(Role.ADMINISTRATOR)
        self._connection.change(station=tidy(name) or self.station)

    @property
    def server(self) -> Server | None:
        """None while the records are on this PC."""
        return self._connection.preferences.server

    def _password(self, server: Server, typed: str) -> str:
        return typed or self._connection.known_password(server) or ""

    def try_server(self, server: Server, password: str) -> bool:
        """Connects, changes nothing, and says whether the database holds records already."""
        self._require(Role.ADMINISTRATOR)
        database = OnServer(server, self._password(server, password))
        with closing(database), database.reading() as connection:
            return revision_of(connection, database.name) is not None

    def move_to(
        self,
        server: Server | None,
        password: str,
        copy: bool,
        progress: Progress,
        their_administrator: tuple[str, str] | None = None,
    ) -> bool:
        """Uses that server from now on, or with None this PC. Says if the password was stored.

        A local database that is left becomes a backup, so that it cannot be taken for current.
        Another lab's server takes the name and password of one of its administrators, who is then
        signed in; this PC takes on that lab's key.
        """
        self._require(Role.ADMINISTRATOR)
        self._refuse_during_a_test(Message("lab.move_during_test"))
        connection, local_file = self._connection, self._connection.home.database
        with connection.copying:
            was_local = self.server is None
            if was_local and not server:
                raise UserError(Message("lab.already_local"))
            stays = bool(server and server.is_same_database(self.server))
            source = self._records.database if copy and not stays else None
            password = self._password(server, password) if server else ""
            if server and stays:
                self.try_server(server, password)
                connection.typed_passwords[server.account] = password  # a restore may need it next
            other = server and self._other_lab(server, password, their_administrator)
            target = connection.open(server, stays, password)
            try:
                if source:
                    take_in(target.audit, source, False, Restrictions(), progress)
                if not (other or stays):  # or an old password there would hold again
                    with target.database.writing() as rows:
                        accounts.merge(rows, connection.cached_accounts())
                retired = was_local and connection.backups.new_path(Occasion.MOVE)
            except BaseException:
                target.database.close()
                raise
            connection.switch_to(target, server)
            connection.typed_passwords = {server.account: password} if server else {}
            if retired and local_file.exists():
                connection.backups.retire(local_file, retired.name)
                target.audit.note_backup(connection.backups.all()[0].path, Occasion.MOVE)
            if other:
                self._keys.adopt(other.key, other.recovery, other.rows)
                connection.sign(other.administrator)
                connection.sign_ins.note(Message("audit.signed_in"), other.administrator.name)
            return not server or store_password(server, password)

    def _other_lab(
        self, server: Server, password: str, administrator: tuple[str, str] | None
    ) -> _OtherLab | None:
        connection = self._connection
        theirs, recovery = connection.accounts_on(server, password)
        if not (recovery and connection.key) or recovery["key_id"] == key_id(connection.key):
            return None
        found = accounts.named(theirs, administrator[0]) if administrator else None
        key = administrator and connection.sign_ins.check(found, administrator[1])
        if not (key and found and found.account.has(Role.ADMINISTRATOR)):
            raise OtherLab(Message("accounts.other_lab"))
        return _OtherLab(key, recovery, accounts.to_rows(theirs), found.account)

    def share_folder(self, folder: Path) -> None:
        """Moves the data folder to where this PC's other accounts can use it."""
        self._require(Role.ADMINISTRATOR)
        self._refuse_during_a_test(Message("lab.share_during_test"))
        self._connection.move_home(folder)
