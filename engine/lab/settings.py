"""Use cases of this station: its name, its idle lock, and where its records are kept."""

from contextlib import closing
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.base.text import tidy
from engine.lab.passwords import store_password
from engine.lab.use_cases import UseCases
from engine.records.backup.restoring import take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.db.database import OnServer
from engine.records.db.upgrade import revision_of
from engine.records.entries import Occasion, Role, Server


class SettingsUseCases(UseCases):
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

    def move_to(self, server: Server | None, password: str, copy: bool, progress: Progress) -> bool:
        """Uses that server from now on, or with None this PC. Says if the password was stored.

        A local database that is left becomes a backup, so that it cannot be taken for current.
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
            target = connection.open(server, stays, password)
            try:
                if source:
                    take_in(target.audit, source, False, Restrictions(), progress)
                retired = was_local and connection.backups.new_path(Occasion.MOVE)
            except BaseException:
                target.database.close()
                raise
            connection.switch_to(target, server)
            connection.typed_passwords = {server.account: password} if server else {}
            if retired and local_file.exists():
                connection.backups.retire(local_file, retired.name)
                target.audit.note_backup(connection.backups.all()[0].path, Occasion.MOVE)
            return not server or store_password(server, password)

    def share_folder(self, folder: Path) -> None:
        """Moves the data folder to where this PC's other accounts can use it."""
        self._require(Role.ADMINISTRATOR)
        self._refuse_during_a_test(Message("lab.share_during_test"))
        self._connection.move_home(folder)
