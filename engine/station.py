"""This PC's work at the bench: run a test, assess it, file it, and keep a model ready.

Its methods wait on ports, disks and models, so the window calls them from jobs.
"""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import resources
from device.errors import UserError, explain
from device.journal import Conditions, Ticket
from device.link import Link
from device.recording import Recording
from engine.home import Home
from engine.keeper import Keeper
from engine.models.assessment import UNFILED, Assessment, without_model
from engine.origins import storage_refusal
from engine.records.audit import erased_patients, reason_given
from engine.records.entries import FiledModel, FiledTest, Result, Unreachable
from engine.records.patient import Patient
from engine.records.store import Records
from engine.waiting import Waiting, journal_path, journal_paths

if TYPE_CHECKING:
    from engine.models.model import Model

log = logging.getLogger(__name__)


def _load(content: bytes, name: object) -> "Model":
    from engine.models.storage import model_in  # scikit-learn and torch take seconds

    return model_in(content, name)


@dataclass(frozen=True)
class Outcome:
    """How a test ended: filed, or else kept in the journal for `why_unfiled`."""

    test: FiledTest
    recording: Recording
    why_unfiled: str = ""


@dataclass
class Status:
    outage: str = ""
    """Why the records cannot be used."""
    problems: list[str] = field(default_factory=list)
    filed: list[FiledTest] = field(default_factory=list)
    unmatched: list[Waiting] = field(default_factory=list)
    """Tests that wait for a person to say whose they are."""
    blinded: bool = False
    changed_at: datetime | None = None


class Station:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.keeper = Keeper(home)
        self._in_use: tuple[str, Model] | None = None
        self._running: set[Path] = set()
        self._filing, self._switching = threading.RLock(), threading.RLock()

    @property
    def records(self) -> Records:
        return self.keeper.records

    def close(self) -> None:
        self.keeper.close()

    def add_model(self, content: bytes, name: object) -> str:
        card = _load(content, name).card
        if card.grid is None:
            raise UserError(f"{name} takes {card.kind} data, and cannot score a breath.")
        return self.records.models.add(content, card)

    def use_model(self, model_id: str | None) -> None:
        """Load and warm it first: if that fails, the model in use stays."""
        loaded = self._loaded(model_id)
        with self._switching:
            self.records.models.put_in_use(model_id)
            self._in_use = loaded

    def _loaded(self, model_id: str | None) -> "tuple[str, Model] | None":
        if not model_id:
            return None
        return model_id, _load(self.records.models.content(model_id), "The model")

    def _follow_model(self) -> str | None:
        """Take up the model in use, which another station may have changed; or say why not."""
        with self._switching:
            wanted = self.records.models.in_use()
            if wanted != (self._in_use and self._in_use[0]):
                self._in_use = None
                try:
                    self._in_use = self._loaded(wanted)
                except Unreachable:
                    raise
                except UserError as error:
                    return f"The model did not load, so tests get no result. {error}"
        return None

    def model_in_use(self) -> FiledModel | None:
        loaded = self._in_use
        return FiledModel(loaded[0], loaded[1].card, True) if loaded else None

    def catch_up(self) -> Status:
        """Open the records if need be, ready the model, and file what waits in the journal."""
        status = Status()
        try:
            status.blinded = self.records.blinding.is_on()
            self._adopt_model_files(status)
            status.problems += filter(None, [self._follow_model()])
            with self._filing:
                for path in journal_paths(self.home):
                    if path not in self._running:
                        with suppress(FileNotFoundError):  # filed since it was listed
                            self._recover(path, status)
            status.changed_at = self.records.audit.last_event_at()
        except (UserError, OSError) as error:
            status.outage = explain(error) or ""
        return status

    def _adopt_model_files(self, status: Status) -> None:
        """Release 0.1.0 kept them beside the database. A new demo starts with its own."""
        for path in (self.home.root / "models").glob("*.bpmodel"):
            try:
                self.add_model(path.read_bytes(), path)
                path.unlink()
            except UserError as error:
                status.problems.append(str(error))
        if self.home.demo and not self.records.models.all():
            self.use_model(self.add_model(resources.DEMO_MODEL.read_bytes(), "The demo model"))

    def _recover(self, path: Path, status: Status) -> None:
        try:
            with path.open("rb") as file:
                begun = file.readline().endswith(b"\n")
            if not begun:  # the program ended before the first frame
                path.unlink()
                return
            waiting = Waiting.read(path)
            if patient := self._whose(waiting.ticket):
                status.filed.append(self.file_under(waiting, patient))
            elif waiting.ticket.patient_id in erased_patients(self.records.database):
                path.unlink()
            else:
                status.unmatched.append(waiting)
        except UserError as error:
            self.records.blinding.is_on()  # raises if the fault lies with the records
            status.problems.append(
                f"A test in the journal could not be filed, and is kept. {error}"
            )

    def _whose(self, ticket: Ticket) -> Patient | None:
        if ticket.patient_id:
            return self.records.patients.with_id(ticket.patient_id)
        # A mistyped code must not fall to whoever is registered under it later.
        return self.records.patients.with_code(ticket.study_code, ticket.started_at or "")

    def run_test(self, link: Link, patient: Patient, conditions: Conditions) -> Outcome:
        """Returns when the test has ended, however it ended. Without an id, the code decides."""
        if reason := storage_refusal(self.home.demo, link.origin):
            raise UserError(reason)
        ticket = Ticket(
            patient.id or None,
            study_code=patient.study_code,
            operator=self.keeper.operator,
            station=self.keeper.preferences.station,
            conditions=conditions,
        )
        path = journal_path(self.home, ticket)
        self._running.add(path)
        try:
            waiting = Waiting(path, ticket, link.start_test(path, ticket).finished.result())
            try:
                if not (owner := self._whose(ticket)):
                    raise UserError(f"Nobody is registered as {patient.study_code}.")
                return Outcome(self.file_under(waiting, owner), waiting.recording)
            except (UserError, OSError) as error:
                return self._unfiled(waiting, patient, explain(error) or "")
        finally:
            self._running.discard(path)

    def _unfiled(self, waiting: Waiting, patient: Patient, why: str) -> Outcome:
        """No result is shown that is not stored. What is reported is what the disk holds."""
        recording = Waiting.read(waiting.path).recording
        if len(recording.values) < len(waiting.recording.values):
            recording = replace(recording, interruption=waiting.recording.interruption)
        results = (Result(without_model(recording, UNFILED)),)
        test = FiledTest(waiting.ticket.test_id, patient, None, recording.origin, results=results)
        return Outcome(test, recording, why)

    def file_under(self, waiting: Waiting, patient: Patient) -> FiledTest:
        """The journal goes only after the commit, and a test filed before is not filed again."""
        ticket = replace(waiting.ticket, patient_id=patient.id)
        result = self.assess(waiting.recording, patient)
        test = self.records.tests.file(ticket, waiting.recording, result)
        waiting.path.unlink(missing_ok=True)
        return test

    def discard(self, waiting: Waiting, reason: str) -> None:
        with self.records.audit.acting() as act:
            act.note("Discarded a waiting test", None, [reason_given(reason)])
        waiting.path.unlink(missing_ok=True)

    def assess(self, recording: Recording, patient: Patient) -> Result:
        if problem := self._follow_model():
            return Result(Assessment(reason=problem))
        if not (in_use := self._in_use):
            return Result(without_model(recording))
        model_id, model = in_use
        try:
            assessment = model.assess(recording)
        except Exception:
            log.exception("scoring failed")
            assessment = Assessment(reason="Scoring failed unexpectedly; the log has the details.")
        if assessment.result and self._was_trained_on(model, patient):
            assessment = replace(assessment, seen_in_training=True)
        return Result(assessment, model_id, model.card)

    def _was_trained_on(self, model: "Model", patient: Patient) -> bool:
        """By the readings too: a model trained on files knows nobody's id."""
        trained_by = datetime.fromisoformat(model.card.trained_at) + timedelta(days=1)
        for test in self.records.tests.of(patient):
            if test.started_at and test.started_at > trained_by:
                continue
            with suppress(UserError):
                if model.was_trained_on(self.records.tests.recording(test.id)):
                    return True
        return False

    def score_again(self, test: FiledTest) -> None:
        """With the model in use. Earlier results stay."""
        result = self.assess(self.records.tests.recording(test.id), test.patient)
        if result.model is None:
            raise UserError("No model is in use.")
        self.records.tests.add_result(test, result)
