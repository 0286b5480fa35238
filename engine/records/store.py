"""The records in one open database. Any thread may use them."""

from collections.abc import Collection

import sqlalchemy as sa

from engine.records.audit import Audit
from engine.records.db.database import Database
from engine.records.db.schema import tombstones
from engine.records.definition import StudyDefinition
from engine.records.definitions import definition_in
from engine.records.instruments import Instruments
from engine.records.locked_set import USED, SetMarks, add_mark, refuse_locked
from engine.records.models import Models
from engine.records.patients import Patients
from engine.records.policies import is_blinded
from engine.records.tests import Tests
from engine.records.todos import Todos
from engine.records.tombstones import Tombstones


class Records:
    def __init__(self, database: Database, demo: bool, who: str, station: str) -> None:
        self.database, self.demo = database, demo
        self.audit = Audit(database, who, station)
        self.patients = Patients(database)
        self.tests = Tests(self.audit, demo)
        self.models = Models(database)
        self.instruments = Instruments(self.audit)
        self.todos = Todos(self.audit)

    def is_blinded(self) -> bool:
        with self.database.reading() as connection:
            return is_blinded(connection)

    def set_marks(self) -> SetMarks:
        with self.database.reading() as connection:
            return SetMarks.of(connection)

    def note_use(self, patient_ids: Collection[str]) -> None:
        """Their readings are analysed or exported: refused if locked, and never to be locked."""
        with self.audit.acting() as act:
            refuse_locked(act, patient_ids)
            add_mark(act, patient_ids, USED)

    def definition(self) -> StudyDefinition:
        with self.database.reading() as connection:
            return definition_in(connection)

    def tombstone_count(self) -> int:
        return self.database.rows(sa.select(sa.func.count()).select_from(tombstones))[0][0]

    def erased(self) -> Tombstones:
        with self.database.reading() as connection:
            return Tombstones.of(connection)
