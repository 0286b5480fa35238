"""The lab's model in use, kept loaded and warm, and the results that it may give."""

__lazy_modules__ = ["engine.models.storage"]

import logging
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import resources
from device.errors import UserError
from device.messages import Message, sentences
from device.recording import Recording
from engine.lab.records_connection import RecordsConnection
from engine.models.assessment import OTHER_REVISION, Assessment, without_model
from engine.models.storage import model_in
from engine.records.entries import FiledModel, FiledTest, Result, Revision, Unreachable
from engine.records.patient import Patient

if TYPE_CHECKING:
    from engine.models.model import Model

log = logging.getLogger(__name__)


class Scorer:
    def __init__(self, keeper: RecordsConnection) -> None:
        self._keeper = keeper
        self._in_use: tuple[str, Model] | None = None
        self._switching = threading.RLock()

    def add_model(self, content: bytes, name: object) -> str:
        card = model_in(content, name).card
        if card.grid is None:
            raise UserError(Message("bench.not_for_breath", name=name, kind=card.kind))
        return self._keeper.records.models.add(content, card)

    def use_model(self, model_id: str | None) -> None:
        """Load and warm it first: if that fails, the model in use stays."""
        loaded = self._loaded(model_id)
        with self._switching:
            self._keeper.records.models.put_in_use(model_id)
            self._in_use = loaded

    def model_in_use(self) -> FiledModel | None:
        loaded = self._in_use
        return FiledModel(loaded[0], loaded[1].card, True) if loaded else None

    def _loaded(self, model_id: str | None) -> tuple[str, Model] | None:
        if not model_id:
            return None
        return model_id, model_in(
            self._keeper.records.models.content(model_id), Message("bench.the_model")
        )

    def _follow(self) -> str | None:
        """Take up the model in use, which another station may have changed; or say why not."""
        with self._switching:
            wanted = self._keeper.records.models.in_use()
            if wanted != (self._in_use and self._in_use[0]):
                self._in_use = None
                try:
                    self._in_use = self._loaded(wanted)
                except Unreachable:
                    raise
                except UserError as error:
                    return sentences(Message("bench.model_not_loaded"), str(error))
        return None

    def get_ready(self) -> list[str]:
        """Returns what went wrong. A new demo starts with a model of its own."""
        home, problems = self._keeper.home, []
        for path in (home.root / "models").glob("*.bpmodel"):  # where release 0.1.0 kept them
            try:
                self.add_model(path.read_bytes(), path)
                path.unlink()
            except UserError as error:
                problems.append(str(error))
        if home.demo and not self._in_use and not self._keeper.records.models.all():
            self.use_model(
                self.add_model(resources.DEMO_MODEL.read_bytes(), Message("bench.the_demo_model"))
            )
        return [*problems, *filter(None, [self._follow()])]

    def assess(
        self, recording: Recording, patient: Patient, revision: Revision | None = None
    ) -> Result:
        if problem := self._follow():
            return Result(Assessment(reason=problem))
        if not (in_use := self._in_use):
            return Result(without_model(recording))
        model_id, model = in_use
        if revision and not self._keeper.records.instruments.may_score(
            model_id, model.card, revision
        ):
            return Result(without_model(recording, OTHER_REVISION), model_id, model.card)
        try:
            assessment = model.assess(recording)
        except Exception:
            log.exception("scoring failed")
            assessment = Assessment(reason=Message("bench.scoring_failed"))
        if assessment.result and self._was_trained_on(model, patient):
            assessment = replace(assessment, seen_in_training=True)
        return Result(assessment, model_id, model.card)

    def _was_trained_on(self, model: Model, patient: Patient) -> bool:
        """By the readings too: a model trained on files knows nobody's id."""
        tests = self._keeper.records.tests
        trained_by = datetime.fromisoformat(model.card.trained_at) + timedelta(days=1)
        for test in tests.of(patient):
            with suppress(UserError):
                earlier = not test.started_at or test.started_at <= trained_by
                if earlier and model.was_trained_on(tests.recording(test.id)):
                    return True
        return False

    def score_again(self, test: FiledTest) -> None:
        """With the model in use. Earlier results stay."""
        tests = self._keeper.records.tests
        result = self.assess(tests.recording(test.id), test.patient, test.revision)
        if result.model is None or result.assessment == OTHER_REVISION:
            raise UserError(result.assessment.reason if result.model else Message("bench.no_model"))
        tests.add_result(test, result)
