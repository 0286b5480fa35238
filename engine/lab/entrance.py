"""Use cases that need nobody signed in: the first start, joining, signing in and recovering."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine.base.key_file import KeyFile, KeyFileLost
from engine.base.keys import WrongSecret, key_id, new_key
from engine.base.progress import Progress
from engine.base.saving import write_whole
from engine.lab.accounts import checked, described, replace_password, with_password
from engine.lab.keys import KeyUseCases
from engine.lab.passwords import store_password
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.records import accounts
from engine.records.accounts import Credentials, named, to_rows
from engine.records.entries import Account, NewPasswordNeeded, Role, Server, Stage, Unreachable


class EntranceUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, keys: KeyUseCases) -> None:
        super().__init__(connection)
        self._keys = keys

    def _cached(self) -> list[Credentials]:
        with suppress(KeyFileLost):
            return self._connection.cached_accounts()
        return []

    def stage(self) -> Stage:
        """Raises UserError if only a server that is away could tell."""
        connection, home = self._connection, self._connection.home
        server = connection.preferences.server
        if self._cached() or (server and connection.accounts_on(server)[0]):
            return Stage.SIGN_IN
        try:
            if KeyFile.load(home):
                return Stage.RECOVER
        except KeyFileLost:
            return Stage.RECOVER
        return Stage.UPGRADE if server or home.database.exists() else Stage.NEW

    def lacks_server_password(self) -> bool:
        """As on a system without a keyring."""
        server = self._connection.preferences.server
        return bool(server and self._connection.known_password(server) is None)

    def reach_server(self, password: str, moved_to: Server | None = None) -> None:
        """Its address can be changed only at a station that has no administrator to do that."""
        connection = self._connection
        if not (server := connection.preferences.server):
            return
        server = moved_to if moved_to and not self._cached() else server
        password = password or connection.known_password(server) or ""
        try:
            connection.accounts_on(server, password)
            connection.change(server=server)
            store_password(server, password)
        except Unreachable:
            if not self._cached():  # or else they sign in, and it is tried when the server is back
                raise
        connection.typed_passwords[server.account] = password

    def save_recovery_key(self, sheet: str, path: Path) -> None:
        for folder in (self._connection.home.root, self._connection.backups.folder):
            if path.resolve().is_relative_to(folder.resolve()):
                raise UserError(Message("accounts.key_beside_records"))
        write_whole(path, sheet)

    def set_up(self, name: str, password: str, recovery_key: str) -> None:
        """A new lab, or an earlier release's, with one account that holds every role."""
        connection, key = self._connection, new_key()
        account = checked(Account(name, frozenset(Role)))
        first = with_password(Credentials(account, None), key, password)
        if self.stage() not in (Stage.NEW, Stage.UPGRADE):
            raise UserError(Message("accounts.already_set_up"))
        self._keys.set_up(key, recovery_key, to_rows([first]))
        connection.sign_ins.note(
            Message("audit.account_added"), account.name, *described(None, account)
        )
        self._admit(account)

    def join(
        self, server: Server, server_password: str, name: str, password: str, new_password: str = ""
    ) -> None:
        """A new station, with an account of the lab on that server."""
        connection = self._connection
        if self.stage() is not Stage.NEW:
            raise UserError(Message("accounts.join_in_settings"))
        if not (theirs := connection.accounts_on(server, server_password)[0]):
            raise UserError(Message("accounts.nothing_to_join"))
        connection.sign_ins.check(named(theirs, name), password)
        connection.change(server=server, has_records=True)
        self.reach_server(server_password)
        self.sign_in(name, password, new_password)

    def join_folder(self, folder: Path) -> None:
        """One that another login of this PC has shared. The program must then start again."""
        if self.stage() is not Stage.NEW:
            raise UserError(Message("accounts.join_in_settings"))
        if not self._connection.home.is_joined_at(folder):
            raise UserError(Message("accounts.no_lab_there", folder=folder))
        self._connection.move_home(folder)

    def sign_in(self, name: str, password: str, new_password: str = "") -> None:
        """By the records' accounts; while they are away, by those that were last known."""
        connection, server = self._connection, self._connection.preferences.server
        known, recovery, is_away = self._cached(), None, False
        if server:
            try:
                theirs, recovery = connection.accounts_on(server)
                known = theirs or known
            except UserError:
                if not known:
                    raise
                is_away = True
        elif connection.open_records:
            with suppress(UserError):
                known = connection.follow_accounts()
        key = connection.sign_ins.check(found := named(known, name), password)
        if recovery and accounts.lab_key_id(self._cached()) != key_id(key):
            self._keys.adopt(key, recovery, to_rows(known))
        elif key != connection.key:
            connection.unlock(key)
        current = found
        try:
            current = found if is_away else named(connection.follow_accounts(), name)
        except UserError:
            is_away = True
        if current != found:  # the key file was out of date
            connection.sign_ins.check(current, password)
        assert current
        if current.temporary and not is_away:
            if not new_password:
                raise NewPasswordNeeded(Message("accounts.choose_own_password"))
            replace_password(connection, current.account, password, new_password)
        self._admit(current.account, is_away)

    def _admit(self, account: Account, is_away: bool = False) -> None:
        connection = self._connection
        connection.sign(account)
        connection.sign_ins.note(Message("audit.signed_in"), account.name)
        if not is_away:
            with suppress(UserError):  # `catch_up` says why
                connection.follow_accounts()

    def sign_out(self) -> None:
        if account := self._connection.account:
            self._connection.sign_ins.note(Message("audit.signed_out"), account.name)
            self._connection.sign(None)

    def recover(
        self, recovery_key: str, name: str, password: str, backup: Path | None = None
    ) -> None:
        """Gives that administrator a new password; a name that is new becomes an administrator."""
        connection, new = self._connection, checked(Account(name, frozenset({Role.ADMINISTRATOR})))
        try:
            key = self._keys.recover(recovery_key, backup)
        except WrongSecret:
            connection.sign_ins.note(Message("audit.wrong_recovery_key"), "?")
            raise
        try:
            known, is_away = connection.follow_accounts(), False
        except UserError:
            known, is_away = self._cached(), True
        before = named(known, name)
        if before and not before.account.has(Role.ADMINISTRATOR):
            raise UserError(Message("accounts.not_an_administrator", name=before.account.name))
        after = with_password(before or Credentials(new, None), key, password)
        if is_away:  # so that they can restore damaged records, or mend the server's address
            file = KeyFile.load(connection.home)
            assert file
            replace(file, accounts=file.accounts | to_rows([after])).save(connection.home)
        else:
            with self._records.database.writing() as rows:
                accounts.merge(rows, [after])
        account = after.account
        connection.sign_ins.note(
            Message("audit.recovered"),
            account.name,
            *described(before.account if before else None, account),
        )
        connection.sign_ins.forgive(account)
        self._admit(account, is_away)

    def restore(self, backup: Path, recovery_key: str, progress: Progress) -> None:
        """On a new PC. Afterwards the backup's accounts can sign in."""
        connection = self._connection
        if connection.preferences.server or self.stage() not in (Stage.NEW, Stage.RECOVER):
            raise UserError(Message("accounts.restore_in_settings"))
        connection.sign(Account(Message("accounts.key_holder"), frozenset()))
        try:
            self._keys.restore_on_new_pc(backup, recovery_key, progress)
        finally:
            connection.sign(None)
