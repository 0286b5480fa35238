"""Erasing a patient who has withdrawn consent from all that the program keeps."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from device.errors import UserError
from device.recording import Recording
from engine.base.text import fold
from engine.datasets.dataset import PATIENT_COLUMN, Dataset, checksum
from engine.datasets.io.files import STUDY_FILE
from engine.datasets.recordings import checksums_on
from engine.lab.cohort import unfinished
from engine.lab.records_connection import RecordsConnection
from engine.lab.unfiled_tests import UnfiledTest, journal_paths
from engine.records import todos
from engine.records.audit import ERASED, exports_of
from engine.records.db.schema import tests
from engine.records.erasure import compact_if_due, erase
from engine.records.patient import Patient
from engine.records.patients import held
from engine.records.tombstones import PATIENT, Tombstones
from engine.studies.study import DATA_FILE, open_study

_SERVER = "Have the server's administrator purge its logs and backups, and start each station once."
_NAME_NOBODY = {"summary.csv", "classes.csv", "sweeps.csv", "search.csv"}


def _delete_studies(keeper: RecordsConnection, holds: Callable[[Path], bool]) -> list[str]:
    """Their overall figures stay. Returns the studies that cannot be read."""
    unreadable = []
    for data in keeper.home.folder("studies").glob(f"*/{DATA_FILE}"):
        try:
            if not holds(data.parent):
                continue
        except UserError:
            unreadable.append(str(data.parent))
            continue
        # The data go last, so that after a kill the study is found again.
        for path in sorted(data.parent.iterdir(), key=lambda path: path == data):
            if path.name not in _NAME_NOBODY:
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


def _recordings_of(keeper: RecordsConnection, patient: Patient) -> list[Recording]:
    found = []
    for test in keeper.records.tests.of(patient):
        with suppress(UserError):
            found.append(keeper.records.tests.recording(test.id))
    return found


def _without_identity(path: str, patient: Patient) -> str:
    """A file is often named after its patient."""
    path = re.sub(re.escape(patient.name), "*", path, flags=re.I) if patient.name else path
    code = rf"(?<![a-z\d]){re.escape(patient.study_code)}(?![a-z\d])"
    return re.sub(code, "*", path, flags=re.I)


def _objecting(patient: Patient) -> Patient:
    if not patient.objects:
        raise UserError("First record that the patient has withdrawn consent.")
    return patient


def erase_patient(keeper: RecordsConnection, patient: Patient) -> list[str]:
    """Returns what is left for a person to do. After a kill, `clear_leftovers` finishes it."""
    records, recordings = keeper.records, _recordings_of(keeper, patient)
    _objecting(records.patients.with_id(patient.id) or patient)

    def has_readings(folder: Path) -> bool:
        dataset = _dataset_in(folder)
        theirs = checksums_on(dataset.grid, recordings)
        return not theirs.isdisjoint(map(checksum, dataset.values))

    # A study of files knows the patient only by the readings, which are about to go.
    _delete_studies(keeper, has_readings)
    models = {
        model.id: f"Train anew in place of the model {model.card.name}, made on an erased patient."
        for model in records.models.all()
        if patient.id in model.card.training_patients
        or not checksums_on(model.card.grid, recordings).isdisjoint(model.card.training_checksums)
    }
    with records.audit.acting() as act:
        patient = _objecting(held(act, patient.id))  # another station may have changed it
        query = sa.select(tests.c.id, tests.c.fingerprint).where(tests.c.patient_id == patient.id)
        theirs = act.connection.execute(query).all()
        exports = [_without_identity(path, patient) for path in exports_of(act, patient.id)]
        left = [f"Delete the export {path}, and its copies." for path in exports]
        todos.add(
            act, [*left, *models.values(), *[_SERVER] * bool(keeper.preferences.server)], patient.id
        )
        erased = Tombstones.of(act.connection).marking(
            patient=[patient.id],
            test=[test.id for test in theirs],
            model=models,
            code=[patient.study_code],
            readings=[test.fingerprint for test in theirs],
        )
        erase(act, erased)
        act.note(ERASED, patient.id)
    clear_leftovers(keeper, patient.study_code)
    return [todo.text for todo in records.todos.open()]


def clear_leftovers(keeper: RecordsConnection, study_code: str = "") -> None:
    """Of interrupted work, and of every erasure so far, whichever station made it.

    UnfiledTest tests that were typed under `study_code` go too.
    """
    records, erased = keeper.records, keeper.records.erased()
    keeper.sweep()
    for path in records.audit.exported_paths():
        shutil.rmtree(unfinished(path), ignore_errors=True)
    if not erased.marks:
        return
    patient_ids = erased.ids(PATIENT)
    for path in journal_paths(keeper.home):
        with suppress(UserError, OSError):
            ticket = UnfiledTest.read(path).ticket
            typed = not ticket.patient_id and fold(ticket.study_code) == fold(study_code) != ""
            if typed or ticket.patient_id in patient_ids:
                path.unlink()
    out_of_reach = keeper.scrub_backups() + _delete_studies(
        keeper,
        lambda folder: _holds_any(folder, patient_ids),
    )
    station = keeper.preferences.station
    records.todos.add(
        [
            f"On {station}, {path} could not be cleared of erased patients. It is tried again at "
            "each start; if it is damaged, delete it."
            for path in out_of_reach
        ],
        str(len(patient_ids)),
    )
    with suppress(UserError):  # another station is busy, and it stays due
        compact_if_due(records.database)
