"""Use cases of the lab's key: making it, and getting it back with the recovery key."""

from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.key_file import FORMER, NAMES, KeyFile, KeyFileLost
from engine.base.keys import LabKeys, Wrapped, issue_of, recover, wrap, wrap_for_recovery
from engine.base.progress import Cancelled, Progress
from engine.lab.backups import BackupUseCases
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.records import accounts
from engine.records.backup.backups import opened
from engine.records.backup.files import database_in, wrap_of, wraps_of
from engine.records.db.database import Damaged
from engine.records.entries import Role


class KeyUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, backups: BackupUseCases) -> None:
        super().__init__(connection)
        self._backups = backups

    def set_up(self, key: bytes, recovery_key: str, accounts: dict[str, Any]) -> None:
        """For a new lab, or an earlier release's, whose records are encrypted as they next open.

        `accounts` go into the key file with it, so that a kill leaves nobody locked out.
        """
        if KeyFile.load(self._connection.home):
            raise UserError(Message("lab.has_key"))
        self.adopt(key, wrap_for_recovery(key, recovery_key), accounts)
        with suppress(OSError):  # whatever is left is tried again once the records are open
            self._backups.delete_partial_copies()
            self._backups.encrypt_copies()

    def adopt(self, key: bytes, recovery: Wrapped, accounts: dict[str, Any]) -> None:
        """Makes it this PC's key, as on joining a server. What had an earlier one follows it."""
        connection = self._connection
        earlier = {connection.key, *connection.keys.former} - {None, key}
        former = [wrap(each, key.hex(), FORMER) for each in earlier if each]
        with connection.copying:
            if not connection.key:  # a key file that could not be opened may yet be needed
                for path in (connection.home.root / name for name in NAMES):
                    if path.exists():
                        path.copy(
                            path.with_name(f"unusable {datetime.now():%Y-%m-%d %H%M%S} {path.name}")
                        )
            KeyFile(recovery, accounts, former).save(connection.home)
            connection.close()
            connection.unlock(key)

    def _file(self) -> KeyFile | None:
        try:
            return KeyFile.load(self._connection.home)
        except KeyFileLost:
            return None

    def _on_server(self) -> list[Wrapped]:
        """Another station may have issued a recovery key while this one was off."""
        with suppress(UserError):
            if server := self._connection.preferences.server:
                return list(filter(None, [self._connection.accounts_on(server)[1]]))
        return []

    def recover(self, recovery_key: str, backup: Path | None = None) -> bytes:
        """Unlocks the records without a password, and returns the key.

        A lost key file is mended from the lab's backups, or from that one.
        """
        connection = self._connection
        shared = self._on_server()
        if file := self._file():
            own = [each for each in (*shared, file.recovery) if each["key_id"] == file.key_id]
            key, _ = recover([max(own, key=issue_of)], recovery_key)
            connection.unlock(key)
            return key
        if not (wraps := shared or wraps_of([backup] if backup else self._backups.copies())):
            raise UserError(Message("lab.no_wrap"))
        key, wrapped = recover(wraps, recovery_key)
        if connection.home.database.exists():
            try:
                with closing(database_in(connection.home.database, LabKeys(key))) as records:
                    records.check()
            except Damaged:
                raise UserError(Message("lab.key_does_not_open")) from None
        self.adopt(key, wrapped, {})
        with suppress(UserError):
            connection.follow_accounts()
        return key

    def restore_on_new_pc(self, path: Path, recovery_key: str, progress: Progress) -> bytes:
        """Takes on the backup's key, and with it its accounts. Only where nobody can sign in."""
        connection = self._connection
        if connection.home.demo or ((file := self._file()) and file.accounts):
            raise UserError(Message("lab.has_key"))
        if not wrap_of(path):
            raise UserError(Message("lab.backup_without_key", name=path.name))
        key, wrapped = self._backups.key_of(path, recovery_key)
        with opened(path, LabKeys(key), connection.home.folder()):
            pass  # so that a damaged backup changes nothing
        self.adopt(key, wrapped, {})
        self._backups.put_in_place(path, connection.keys, progress)
        connection.follow_accounts()
        return key

    def issue_recovery_key(self, recovery_key: str, password: str, progress: Progress) -> None:
        """In place of the last, also on the backups in reach."""
        self._confirm(password, Role.ADMINISTRATOR)
        connection = self._connection
        if not (key := connection.key):
            raise UserError(Message("accounts.none_in_demo"))
        with connection.copying:
            wrapped = wrap_for_recovery(key, recovery_key, after=connection.keys.recovery)
            with self._records.audit.acting() as act:
                accounts.put_recovery_wrap(act.connection, wrapped)
                act.note(Message("audit.recovery_key_issued"))
            connection.follow_accounts()
            with suppress(
                Cancelled
            ):  # the new key holds already, and the next backup does the rest
                self._records.todos.add(self._backups.encrypt_copies(progress))
