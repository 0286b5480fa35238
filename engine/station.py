"""This PC's work at the bench: run a test, assess it, file it, and keep a model ready.

Its methods wait on ports, disks and models, so the window calls them from jobs.
"""

import hashlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import resources
from device import journal
from device.errors import UserError, explain
from device.journal import Ticket, read_journal
from device.link import Link
from device.recording import Recording
from engine.exports import write_whole
from engine.home import Home
from engine.models.assessment import Assessment, without_model
from engine.origins import storage_refusal
from engine.records.entries import FiledModel, FiledTest, Patient
from engine.records.store import Records

if TYPE_CHECKING:
    from engine.models.model import Model

log = logging.getLogger(__name__)


def _load(path: Path) -> "Model":
    from engine.models.storage import load_model  # scikit-learn and torch take seconds

    return load_model(path)


class Station:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.records = Records(home.database, home.demo)
        self._in_use: tuple[str, Model] | None = None

    def model_path(self, model_id: str) -> Path:
        return self.home.folder("models") / f"{model_id}.bpmodel"

    def add_model(self, path: Path) -> str:
        """Keep a copy of a model file, and return its id."""
        model = _load(path)
        content = path.read_bytes()
        model_id = hashlib.sha256(content).hexdigest()
        if model.card.grid is None:
            raise UserError(f"{path.name} takes {model.card.kind} data, and cannot score a breath.")
        self.records.add_model(model_id, model.card)
        write_whole(self.model_path(model_id), content)
        return model_id

    def use_model(self, model_id: str | None) -> None:
        """Load and warm it first: if that fails, the model in use stays."""
        loaded = (model_id, _load(self.model_path(model_id))) if model_id else None
        self.records.put_in_use(model_id)
        self._in_use = loaded

    def resume_model(self) -> list[str]:
        """Take up the model that was in use, or say why not. A new demo starts with its own."""
        models = self.records.models()
        try:
            if self.home.demo and not models:
                self.use_model(self.add_model(resources.DEMO_MODEL))
            elif model_id := next((model.id for model in models if model.in_use), None):
                self.use_model(model_id)
        except (UserError, OSError) as error:
            return [
                f"The model did not load, so tests get no result. Add it again. {explain(error)}"
            ]
        return []

    def model_in_use(self) -> FiledModel | None:
        loaded = self._in_use
        return FiledModel(loaded[0], loaded[1].card, True) if loaded else None

    def run_test(self, link: Link, patient: Patient) -> tuple[FiledTest, Recording]:
        """Returns when the test has ended, however it ended, and is filed."""
        if reason := storage_refusal(self.home.demo, link.origin):
            raise UserError(reason)
        ticket = Ticket(patient.id)
        path = self.home.folder("journal") / f"{ticket.test_id}{journal.SUFFIX}"
        recording = link.start_test(path, ticket).finished.result()
        try:
            return self._file(ticket, recording, path), recording
        except UserError as error:
            raise UserError(
                f"The test is not filed yet. {error} Its readings are kept in the journal, and "
                "will be filed at the next start."
            ) from error

    def recover(self) -> list[str]:
        """File what a crash left in the journal, and say what became of each test."""
        messages = []
        for path in sorted(self.home.folder("journal").glob(f"*{journal.SUFFIX}")):
            try:
                test = self._file(*read_journal(path.read_bytes(), str(path)), path)
                messages.append(f"An unfinished test of {test.patient.study_code} is now filed.")
            except UserError as error:
                messages.append(f"A test in the journal could not be filed, and is kept. {error}")
        return messages

    def _file(self, ticket: Ticket, recording: Recording, journal_path: Path) -> FiledTest:
        model_id, model = self._in_use or (None, None)
        try:
            assessment = model.assess(recording) if model else without_model(recording)
        except Exception:
            log.exception("scoring failed")
            assessment = Assessment(reason="Scoring failed unexpectedly; the log has the details.")
        test = self.records.file_test(ticket, recording, assessment, model_id)
        journal_path.unlink()
        return test
