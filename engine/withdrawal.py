"""Erasing a patient who has withdrawn consent, and finding what still derives from them."""

from contextlib import suppress
from pathlib import Path

from device.errors import UserError
from engine.datasets.dataset import PATIENT_COLUMN, checksum
from engine.datasets.recordings import checksums_on
from engine.keeper import Keeper
from engine.records.erasure import erase
from engine.records.patient import Patient
from engine.records.patients import held
from engine.studies.study import list_studies, open_study
from engine.waiting import Waiting, journal_paths
from engine.words import fold

_SERVER = (
    "The server's own logs and backups, which only its administrator can purge, and the backups "
    "of other stations."
)


def traces_of(keeper: Keeper, patient: Patient) -> list[str]:
    """Backups, models and studies that hold the patient's data or were made from them."""
    records, recordings = keeper.records, []
    test_ids = [test.id for test in records.tests.of(patient)]
    for test_id in test_ids:
        with suppress(UserError):
            recordings.append(records.tests.recording(test_id))

    def holds(folder: Path) -> bool:
        with suppress(UserError):
            dataset = open_study(folder).task.dataset
            return any(s.metadata.get(PATIENT_COLUMN) == patient.id for s in dataset.samples) or (
                not checksums_on(dataset.grid, recordings).isdisjoint(map(checksum, dataset.values))
            )
        return False

    cards = [model.card for model in records.models.all()]
    return [
        *(f"Backup {path}" for path in keeper.backups.holding(patient.id, test_ids)),
        *(f"Set-aside file {path}" for path in keeper.home.root.glob("unusable *")),
        *(
            f"Model {card.name}, made {card.trained_at[:10]}"
            for card in cards
            if patient.id in card.training_patients
            or not checksums_on(card.grid, recordings).isdisjoint(card.training_checksums)
        ),
        *(
            f"Study {study.folder}"
            for study in list_studies(keeper.home.folder("studies"))
            if holds(study.folder)
        ),
        *(f"Export {path}" for path in records.audit.exports_of(patient.id, test_ids)),
        *[_SERVER] * bool(keeper.preferences.server),
    ]


def erase_patient(keeper: Keeper, patient: Patient) -> list[str]:
    """Returns what still derives from the patient."""
    records, traces = keeper.records, traces_of(keeper, patient)
    with records.audit.acting() as act:
        if not held(act, patient.id).objects:
            raise UserError("First record that the patient has withdrawn consent.")
        erase(act, patient.id)
    for path in journal_paths(keeper.home):
        with suppress(UserError):
            ticket = Waiting.read(path).ticket
            typed = not ticket.patient_id and fold(ticket.study_code) == fold(patient.study_code)
            if typed or ticket.patient_id == patient.id:
                path.unlink()
    try:
        records.database.compact()
    except UserError as error:
        traces.append(f"Free pages of the database, which could not be rewritten. {error}")
    return traces
