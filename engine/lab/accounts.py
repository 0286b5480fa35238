"""Use cases of accounts: adding them, their roles, and their passwords."""

from dataclasses import replace

from device.errors import UserError
from device.messages import Message, listed
from engine.base.keys import wrap
from engine.base.text import fold, tidy
from engine.lab.records_connection import RecordsConnection
from engine.lab.use_cases import UseCases
from engine.records import accounts
from engine.records.accounts import Credentials
from engine.records.entries import Account, Change, Role

SHORTEST_PASSWORD, _LONGEST_NAME = 8, 100


def checked(account: Account) -> Account:
    account = replace(account, name=tidy(account.name))
    if not fold(account.name) or len(account.name) > _LONGEST_NAME:
        raise UserError(Message("accounts.name_needed", most=_LONGEST_NAME))
    if not account.roles:
        raise UserError(Message("accounts.no_role"))
    return account


def with_password(
    credentials: Credentials, key: bytes, password: str, temporary: bool = False
) -> Credentials:
    account = credentials.account
    if len(password) < SHORTEST_PASSWORD or fold(password) == fold(account.name):
        raise UserError(Message("accounts.weak_password", least=SHORTEST_PASSWORD))
    return credentials.changed(wrapped=wrap(key, password, account.id), temporary=temporary)


def described(before: Account | None, after: Account) -> list[Change]:
    """For the audit trail."""
    old, new = (
        listed(role.label for role in Role if each and each.has(role)) for each in (before, after)
    )
    which = Change(Message("audit.field.account"), "", after.name)
    return [which, *[Change(Message("audit.field.roles"), old, new)] * (old != new)]


def _key(connection: RecordsConnection) -> bytes:
    if not (key := connection.key):
        raise UserError(Message("accounts.none_in_demo"))
    return key


def replace_password(connection: RecordsConnection, account: Account, old: str, new: str) -> None:
    """Once the person has given the old one."""
    if new == old:
        raise UserError(Message("accounts.same_password"))
    wrapped = with_password(Credentials(account, None), _key(connection), new).wrapped
    with connection.records.audit.acting(account.name) as act:
        for each in accounts.held(act.connection):
            if each.account.id == account.id and each.wrapped:
                accounts.put(act.connection, each.changed(wrapped=wrapped, temporary=False))
        act.note(Message("audit.password_changed"))
    connection.follow_accounts()


class AccountUseCases(UseCases):
    def all(self) -> list[Account]:
        self._require(Role.ADMINISTRATOR)
        with self._records.database.reading() as connection:
            return [each.account for each in accounts.stored(connection)]

    def add(self, account: Account, password: str) -> None:
        """The person replaces this password when they first sign in."""
        self._require(Role.ADMINISTRATOR)
        account = checked(account)
        new = with_password(
            Credentials(account, None), _key(self._connection), password, temporary=True
        )
        with self._records.audit.acting() as act:
            if accounts.named(accounts.held(act.connection), account.name):
                raise UserError(Message("accounts.name_taken", name=account.name))
            accounts.put(act.connection, new)
            act.note(Message("audit.account_added"), None, described(None, account))
        self._connection.follow_accounts()

    def change(self, account: Account, password: str = "") -> None:
        """Its roles, whether it is active, and with a password, that too. Its name stays."""
        is_own = self._require(Role.ADMINISTRATOR).id == account.id
        account = checked(account)
        if is_own and password:  # or an unattended screen would give the account away
            raise UserError(Message("accounts.own_password"))
        reset = (
            with_password(Credentials(account, None), _key(self._connection), password).wrapped
            if password
            else None
        )
        with self._records.audit.acting() as act:
            everyone = {each.account.id: each for each in accounts.held(act.connection)}
            before = everyone.pop(account.id)
            account = replace(account, name=before.account.name)
            remaining = [account, *(each.account for each in everyone.values())]
            if not any(each.has(Role.ADMINISTRATOR) for each in remaining):
                raise UserError(Message("accounts.last_administrator"))
            if account.active and not (reset or before.wrapped):
                raise UserError(Message("accounts.needs_password"))
            wrapped = (reset or before.wrapped) if account.active else None
            temporary = before.temporary or bool(reset)
            accounts.put(
                act.connection,
                before.changed(account=account, wrapped=wrapped, temporary=temporary),
            )
            changed = described(before.account, account)
            if account != before.account:
                act.note(
                    Message("audit.account_changed")
                    if account.active
                    else Message("audit.account_deactivated"),
                    None,
                    changed,
                )
            if reset:
                act.note(Message("audit.password_reset"), None, changed[:1])
                self._connection.sign_ins.forgive(account)
        self._connection.follow_accounts()

    def change_password(self, old: str, new: str) -> None:
        """One's own."""
        replace_password(self._connection, self._confirm(old), old, new)
