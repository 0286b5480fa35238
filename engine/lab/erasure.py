"""The use case of erasing a patient who has withdrawn consent from all that the program keeps."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.dates import to_the_minute
from engine.base.text import fold
from engine.datasets.dataset import PATIENT_COLUMN, Dataset, checksum
from engine.datasets.io.files import STUDY_FILE
from engine.datasets.recordings import checksums_on
from engine.lab.backups import BackupUseCases
from engine.lab.cohorts import unfinished
from engine.lab.records_connection import RecordsConnection
from engine.lab.tickets import unsealed
from engine.lab.unfiled_tests import UnfiledTest, journal_paths
from engine.lab.use_cases import UseCases
from engine.records import todos
from engine.records.actions import ERASED
from engine.records.audit import exports_of, prints_of
from engine.records.db.schema import tests
from engine.records.entries import Role
from engine.records.erasure import compact_if_due, erase
from engine.records.patient import Patient
from engine.records.patients import held
from engine.records.tombstones import PATIENT, Tombstones
from engine.studies.study import DATA_FILE, open_study

_ANONYMOUS_FILES = {"summary.csv", "classes.csv", "sweeps.csv", "search.csv"}


class ErasureUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, backups: BackupUseCases) -> None:
        super().__init__(connection)
        self._backups = backups

    def check_may_erase(self, patient: Patient) -> None:
        """So that a window can ask it before it asks for a confirmation."""
        self._require(Role.ADMINISTRATOR)
        self._check_erasable(patient)

    def _check_erasable(self, patient: Patient) -> None:
        if not patient.objects:
            raise UserError(Message("lab.erase_without_withdrawal"))
        self._refuse_during_a_test(Message("lab.erase_during_test"))

    def erase(self, patient: Patient, typed_code: str, password: str = "") -> list[str]:
        """Returns what is left for a person to do. After a kill, `clear_leftovers` finishes it."""
        self._confirm(password, Role.ADMINISTRATOR)
        if fold(typed_code) != fold(patient.study_code):
            raise UserError(Message("lab.erase_unconfirmed", code=patient.study_code))
        records, recordings = self._records, self._recordings_of(patient)
        self._check_erasable(records.patients.with_id(patient.id) or patient)

        def has_readings(folder: Path) -> bool:
            dataset = _dataset_in(folder)
            theirs = checksums_on(dataset.grid, recordings)
            return not theirs.isdisjoint(map(checksum, dataset.values))

        # A study of files knows the patient only by the readings, which are about to go.
        self._delete_studies(has_readings)
        models = [
            model
            for model in records.models.all()
            if patient.id in model.card.training_patients
            or checksums_on(model.card.grid, recordings) & set(model.card.training_checksums)
        ]
        with records.audit.acting() as act:
            self._check_erasable(patient := held(act, patient.id))  # it may just have changed
            exports = [_without_identity(path, patient) for path in exports_of(act, patient.id)]
            left = [Message("lab.todo.delete_export", path=path) for path in exports]
            printed = map(to_the_minute, prints_of(act, patient.id))
            left += [Message("lab.todo.destroy_print", when=when) for when in printed]
            left += [Message("lab.todo.train_anew", name=model.card.name) for model in models]
            if self._connection.preferences.server:
                left.append(Message("lab.todo.purge_server"))
            todos.add(act, left, patient.id)
            query = sa.select(tests.c.id, tests.c.fingerprint).filter_by(patient_id=patient.id)
            theirs = act.connection.execute(query).all()
            erased = Tombstones.of(act.connection).marking(
                patient=[patient.id],
                test=[test.id for test in theirs],
                model=[model.id for model in models],
                code=[patient.study_code],
                readings=[test.fingerprint for test in theirs],
            )
            erase(act, erased)
            act.note(ERASED, patient.id)
        self.clear_leftovers(patient.study_code)
        return [todo.text for todo in records.todos.open()]

    def clear_leftovers(self, study_code: str = "") -> None:
        """Of interrupted work, and of every erasure so far, whichever station made it.

        Unfiled tests that were typed under `study_code` go too.
        """
        records, erased = self._records, self._records.erased()
        self._backups.delete_partial_copies()
        records.todos.add(self._backups.encrypt_copies())
        for path in records.audit.exported_paths():
            shutil.rmtree(unfinished(path), ignore_errors=True)
        if not erased.marks:
            return
        patient_ids = erased.ids(PATIENT)
        for path in journal_paths(self._connection.home):
            with suppress(UserError, OSError):
                ticket = unsealed(UnfiledTest.read(path).ticket, self._connection.keys)
                typed = not ticket.patient_id and fold(ticket.study_code) == fold(study_code) != ""
                if typed or ticket.patient_id in patient_ids:
                    path.unlink()
        out_of_reach = self._backups.scrub()
        out_of_reach += self._delete_studies(lambda folder: _holds_any(folder, patient_ids))
        station = self._connection.preferences.station
        left = [
            Message("lab.todo.not_cleared", station=station, path=path) for path in out_of_reach
        ]
        records.todos.add(left, str(len(patient_ids)))
        with suppress(UserError):  # another station is busy, and it stays due
            compact_if_due(records.database)

    def _recordings_of(self, patient: Patient) -> list[Recording]:
        found = []
        for test in self._records.tests.of(patient):
            with suppress(UserError):
                found.append(self._records.tests.recording(test.id))
        return found

    def _delete_studies(self, holds: Callable[[Path], bool]) -> list[str]:
        """Their overall figures stay. Returns the studies that cannot be read."""
        unreadable = []
        for data in self._connection.home.folder("studies").glob(f"*/{DATA_FILE}"):
            try:
                if not holds(data.parent):
                    continue
            except UserError:
                unreadable.append(str(data.parent))
                continue
            # The data go last, so that after a kill the study is found again.
            for path in sorted(data.parent.iterdir(), key=lambda path: path == data):
                if path.name not in _ANONYMOUS_FILES:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
        return unreadable


def _dataset_in(folder: Path) -> Dataset:
    return open_study(folder, with_results=False).task.dataset


def _holds_any(folder: Path, patient_ids: set[str]) -> bool:
    """Its description tells without reading the data, which matters at every start."""
    try:
        about = [s["metadata"] for s in json.loads((folder / STUDY_FILE).read_bytes())["samples"]]
    except OSError, ValueError, KeyError, TypeError:
        about = [sample.metadata for sample in _dataset_in(folder).samples]
    return any(each.get(PATIENT_COLUMN) in patient_ids for each in about)


def _without_identity(path: str, patient: Patient) -> str:
    """A file is often named after its patient."""
    path = re.sub(re.escape(patient.name), "*", path, flags=re.I) if patient.name else path
    code = rf"(?<![a-z\d]){re.escape(patient.study_code)}(?![a-z\d])"
    return re.sub(code, "*", path, flags=re.I)
