"""The base of each group of use cases."""

from contextlib import suppress

from device.errors import UserError
from device.messages import Message, listed
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.lab.view import View
from engine.records.accounts import named
from engine.records.entries import Account, NotAllowed, Role
from engine.records.store import Records


class UseCases:
    """Each public method is one thing that a person does. It checks, acts and audits."""

    def __init__(self, connection: RecordsConnection) -> None:
        self._connection = connection

    @property
    def _records(self) -> Records:
        """Not to be kept: a restore or a move replaces them."""
        return self._connection.records

    def _require(self, *roles: Role) -> Account:
        """Who is signed in, if they hold any of these roles. With none named, any role will do."""
        if not (account := self._connection.current_account()):
            raise NotAllowed(Message("accounts.sign_in_first"))
        if not account.has(*roles or Role):
            needed = listed(role.label for role in roles or Role)
            raise NotAllowed(Message("accounts.role_needed", needed=needed))
        return account

    def _confirm(self, password: str, *roles: Role) -> Account:
        """Like `_require`, for what must not be done at a screen that was left unlocked."""
        account, connection = self._require(*roles), self._connection
        if not connection.home.demo:
            known = connection.cached_accounts()
            with suppress(UserError):
                known = connection.follow_accounts() if connection.open_records else known
            connection.sign_ins.check(named(known, account.name), password)
        return account

    @property
    def _view(self) -> View:
        """Whatever holds a result or a diagnosis goes through it on its way out."""
        if not (account := self._connection.account):
            return View(results=False, diagnoses=False)
        blinded = self._records.is_blinded()
        return View(account.sees_results(blinded), account.sees_diagnoses(blinded))

    @property
    def sees_results(self) -> bool:
        return self._require().sees_results(self._records.is_blinded())

    @property
    def sees_diagnoses(self) -> bool:
        return self._require().sees_diagnoses(self._records.is_blinded())

    def _refuse_during_a_test(self, refusal: str) -> None:
        if self._connection.running_tests:
            raise UserError(refusal)


class ScoringUseCases(UseCases):
    """Use cases that need the model in use."""

    def __init__(self, connection: RecordsConnection, scorer: Scorer) -> None:
        super().__init__(connection)
        self._scorer = scorer
