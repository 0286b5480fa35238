"""Scores tests with the model in use, which it keeps loaded and warm."""

__lazy_modules__ = ["engine.models.storage"]

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from device.errors import UserError
from device.messages import Message, sentences
from device.recording import Recording
from engine.lab.records_connection import RecordsConnection
from engine.models.assessment import OTHER_REVISION, Assessment, without_model
from engine.models.storage import model_in
from engine.records.entries import FiledModel, Result, Revision, Unreachable
from engine.records.patient import Patient

if TYPE_CHECKING:
    from engine.models.model import Model

log = logging.getLogger(__name__)


class Scorer:
    def __init__(self, connection: RecordsConnection) -> None:
        self._connection = connection
        self._in_use: tuple[str, Model] | None = None
        self._switching = threading.RLock()

    @contextmanager
    def switching_to(self, model_id: str | None) -> Iterator[None]:
        """Loads and warms it first. If that or the block fails, the model in use stays."""
        loaded = self._loaded(model_id)
        with self._switching:
            yield
            self._in_use = loaded

    def model_in_use(self) -> FiledModel | None:
        loaded = self._in_use
        return FiledModel(loaded[0], loaded[1].card, True) if loaded else None

    def _loaded(self, model_id: str | None) -> tuple[str, Model] | None:
        if not model_id:
            return None
        return model_id, model_in(
            self._connection.records.models.content(model_id), Message("bench.the_model")
        )

    def follow(self) -> str | None:
        """Take up the model in use, which another station may have changed; or say why not."""
        with self._switching:
            wanted = self._connection.records.models.in_use()
            if wanted != (self._in_use and self._in_use[0]):
                self._in_use = None
                try:
                    self._in_use = self._loaded(wanted)
                except Unreachable:
                    raise
                except UserError as error:
                    return sentences(Message("bench.model_not_loaded"), str(error))
        return None

    def assess(
        self, recording: Recording, patient: Patient, revision: Revision | None = None
    ) -> Result:
        if problem := self.follow():
            return Result(Assessment(reason=problem))
        if not (in_use := self._in_use):
            return Result(without_model(recording))
        model_id, model = in_use
        if revision and not self._connection.records.instruments.may_score(
            model_id, model.card, revision
        ):
            return Result(without_model(recording, OTHER_REVISION), model_id, model.card)
        try:
            assessment = model.assess(recording)
        except Exception:
            log.exception("scoring failed")
            assessment = Assessment(reason=Message("bench.scoring_failed"))
        if assessment.result and self.was_trained_on(model, patient):
            assessment = replace(assessment, seen_in_training=True)
        return Result(assessment, model_id, model.card)

    def was_trained_on(self, model: Model, patient: Patient) -> bool:
        """By the readings too: a model trained on files knows nobody's id."""
        tests = self._connection.records.tests
        trained_by = datetime.fromisoformat(model.card.trained_at) + timedelta(days=1)
        for test in tests.of(patient):
            with suppress(UserError):
                earlier = not test.started_at or test.started_at <= trained_by
                if earlier and model.was_trained_on(tests.recording(test.id)):
                    return True
        return False
