"""The base of each group of use cases."""

from device.errors import UserError
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.records.store import Records


class UseCases:
    """Each public method is one thing that a person does. It checks, acts and audits."""

    def __init__(self, connection: RecordsConnection) -> None:
        self._connection = connection

    @property
    def _records(self) -> Records:
        """Not to be kept: a restore or a move replaces them."""
        return self._connection.records

    def _refuse_during_a_test(self, refusal: str) -> None:
        if self._connection.running_tests:
            raise UserError(refusal)


class ScoringUseCases(UseCases):
    """Use cases that need the model in use."""

    def __init__(self, connection: RecordsConnection, scorer: Scorer) -> None:
        super().__init__(connection)
        self._scorer = scorer
