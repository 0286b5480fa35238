"""This PC's lab: the way in to every use case.

Use cases wait on ports, disks and models, so the window calls them from jobs.
"""

from contextlib import suppress
from typing import Self

from device.errors import UserError, explain
from device.messages import Message, sentences
from engine.base.home import Home
from engine.lab.accounts import AccountUseCases
from engine.lab.backups import BackupUseCases
from engine.lab.bench import BenchUseCases
from engine.lab.blinding import BlindingUseCases
from engine.lab.cohort_training import TrainingUseCases
from engine.lab.cohorts import CohortUseCases
from engine.lab.definition import DefinitionUseCases
from engine.lab.entrance import EntranceUseCases
from engine.lab.erasure import ErasureUseCases
from engine.lab.evaluations import EvaluationUseCases
from engine.lab.hand_over import HandOverUseCases
from engine.lab.imports import ImportUseCases
from engine.lab.instruments import InstrumentUseCases
from engine.lab.keys import KeyUseCases
from engine.lab.locked_set import LockedSetUseCases
from engine.lab.models import ModelUseCases
from engine.lab.overview import OverviewUseCases
from engine.lab.patients import PatientUseCases
from engine.lab.profile_audit import audit_profiles
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.lab.settings import SettingsUseCases
from engine.lab.status import Status
from engine.lab.tests import FiledTestUseCases
from engine.lab.todos import TodoUseCases
from engine.lab.trail import TrailUseCases
from engine.records.store import Records


class Lab:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.connection = connection = RecordsConnection(home)
        self.scorer = scorer = Scorer(connection)
        self.accounts = AccountUseCases(connection)
        self.bench = BenchUseCases(connection, scorer)
        self.instruments = InstrumentUseCases(connection, scorer)
        self.definition = DefinitionUseCases(connection)
        self.patients = PatientUseCases(connection)
        self.tests = FiledTestUseCases(connection, scorer)
        self.blinding = BlindingUseCases(connection)
        self.imports = ImportUseCases(connection)
        self.cohorts = CohortUseCases(connection)
        self.models = ModelUseCases(connection, scorer)
        self.locked_set = LockedSetUseCases(connection)
        self.overview = OverviewUseCases(connection)
        self.training = TrainingUseCases(connection, scorer)
        self.evaluations = EvaluationUseCases(connection, scorer)
        self.backups = BackupUseCases(connection)
        self.keys = KeyUseCases(connection, self.backups)
        self.erasure = ErasureUseCases(connection, self.backups)
        self.trail = TrailUseCases(connection, self.backups)
        self.hand_over = HandOverUseCases(connection)
        self.entrance = EntranceUseCases(connection, self.keys)
        self.todos = TodoUseCases(connection)
        self.settings = SettingsUseCases(connection, self.keys)
        self._tombstones_cleared: int | None = None

    @classmethod
    def open(cls, home: Home) -> Self:
        """As the program starts. If the records cannot be used, `catch_up` says why."""
        lab = cls(home)
        with suppress(UserError):
            lab.patients.prepare_demo()
        return lab

    @property
    def records(self) -> Records:
        """Not for the window or the command line, which call use cases."""
        return self.connection.records

    def close(self) -> None:
        self.backups.make_if_behind()
        self.connection.close()

    def catch_up(self) -> Status:
        """Opens the records if need be, loads the model, and files what waits in the journal."""
        status = Status(definition=self.definition.remembered())
        try:
            if self.connection.account:
                self.connection.follow_accounts()
            if not self.connection.account:  # which may just have been deactivated
                return status
            status.blinded = self.records.is_blinded()
            status.definition = self.definition.last_known()
            status.problems += self.models.get_ready()
            self.bench.recover(status)
            self._clear_leftovers(status)
            with suppress(OSError):  # it stays due
                audit_profiles(self.home, self.records.audit)
            status.todos = self.records.todos.open()
            status.changed_at = self.records.audit.last_event_at()
        except (UserError, OSError) as error:
            status.outage = explain(error) or ""
        return status

    def _clear_leftovers(self, status: Status) -> None:
        """At the start, and when any station has erased more."""
        try:
            if (count := self.records.tombstone_count()) != self._tombstones_cleared:
                self._tombstones_cleared = count
                self.erasure.clear_leftovers()
        except OSError as error:
            status.problems.append(sentences(Message("lab.leftovers"), explain(error)))
