"""This PC's lab: the way in to every use case.

Its methods wait on ports, disks and models, so the window calls them from jobs.
"""

from dataclasses import dataclass, field
from datetime import datetime

from device.errors import UserError, explain
from engine.base.home import Home
from engine.lab.bench import Bench, Recovered
from engine.lab.erasure import clear_leftovers
from engine.lab.instruments import Instruments
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.records.entries import (
    Todo,
)
from engine.records.store import Records


@dataclass
class Status(Recovered):
    outage: str = ""
    """Why the records cannot be used."""
    todos: list[Todo] = field(default_factory=list)
    blinded: bool = False
    changed_at: datetime | None = None


class Lab:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.keeper = RecordsConnection(home)
        self.scorer = Scorer(self.keeper)
        self.bench = Bench(self.keeper, self.scorer)
        self.instruments = Instruments(self.keeper, self.scorer)
        self._cleared: int | None = None

    @property
    def records(self) -> Records:
        return self.keeper.records

    def close(self) -> None:
        self.keeper.back_up_if_behind()
        self.keeper.close()

    def catch_up(self) -> Status:
        """Open the records if need be, ready the model, and file what waits in the journal."""
        status = Status()
        try:
            status.blinded = self.records.blinding.is_on()
            status.problems += self.scorer.get_ready()
            self.bench.recover(status)
            self._clear_leftovers(status)
            status.todos = self.records.todos.open()
            status.changed_at = self.records.audit.last_event_at()
        except (UserError, OSError) as error:
            status.outage = explain(error) or ""
        return status

    def _clear_leftovers(self, status: Status) -> None:
        """At the start, and when any station has erased more."""
        try:
            if (count := self.records.tombstone_count()) != self._cleared:
                self._cleared = count
                clear_leftovers(self.keeper)
        except OSError as error:
            status.problems.append(f"Leftover files could not be deleted. {explain(error)}")
