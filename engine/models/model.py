"""A fitted pipeline with its card. The bench and `predict` both score through it."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.origins import scoring_refusal
from engine.datasets.dataset import checksum
from engine.datasets.recordings import checksums_on, fits
from engine.estimators.preprocessing.recordings import BaselineCorrection
from engine.models.assessment import INCONCLUSIVE, Assessment, refusal
from engine.models.card import Card
from engine.models.domain import ApplicabilityDomain
from engine.models.judgement import Judgements, judge
from engine.models.novelty import NoveltyDetector
from engine.signals.grid import on_grid
from engine.signals.quality import inspect


@dataclass(frozen=True, eq=False)
class Input:
    """A sample in the shape of the training data, or why it is refused. A flawed one has both."""

    values: np.ndarray | None = None
    refusal: str | None = None


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    pipeline: Pipeline
    novelty: NoveltyDetector | None = None

    def values_of(self, recording: Recording) -> np.ndarray:
        """In the shape of the training data. Raises UserError if it may not be scored."""
        if self.card.grid is None:
            raise UserError(
                Message("models.not_for_recordings", kind=Message(f"models.kind.{self.card.kind}"))
            )
        if reason := scoring_refusal(self.card.origin, recording.origin):
            raise UserError(reason)
        if findings := inspect(recording, self.card.grid):
            raise UserError(refusal(findings).reason)
        values = on_grid(recording, self.card.grid)
        if isinstance(first := self.pipeline[0], BaselineCorrection):
            first.transform(values[None])  # a baseline of zero must not fail a whole batch
        return values

    def input_of(self, recording: Recording) -> Input:
        try:
            return Input(self.values_of(recording))
        except UserError as error:
            grid, foreign = self.card.grid, scoring_refusal(self.card.origin, recording.origin)
            if grid and not foreign and fits(recording, grid):
                return Input(on_grid(recording, grid), str(error))
            return Input(refusal=str(error))

    def assess(self, recording: Recording) -> Assessment:
        try:
            return self.score(self.values_of(recording)[None])[0]
        except UserError as error:
            return Assessment(reason=str(error))

    def judge(self, values: np.ndarray) -> Judgements:
        """Samples in the shape of the training data, as one batch."""
        domain = ApplicabilityDomain(self.card.magnitudes, self.card.response_range, self.novelty)
        return judge(self.pipeline, domain, values, self.card.columns)

    def score(self, values: np.ndarray) -> list[Assessment]:
        """What `judge` says, without the calls that a user must not be shown."""
        card, said = self.card, self.judge(values)
        trained_on = set(card.training_checksums)

        def assessment(row: int) -> Assessment:
            label, votes = said.labels[row], None
            if said.votes is not None:
                votes = dict(zip(card.classes, said.votes[row].tolist(), strict=True))
            return Assessment(
                result=card.classes[label] if said.conclusive[row] else INCONCLUSIVE,
                score=float(said.scores[row, 1 if card.positive else label]),
                votes=votes,
                seen_in_training=checksum(values[row]) in trained_on,
            )

        return [
            Assessment(reason=reason) if reason else assessment(row)
            for row, reason in enumerate(said.refusals)
        ]

    def was_trained_on(self, recording: Recording) -> bool:
        return not checksums_on(self.card.grid, [recording]).isdisjoint(
            self.card.training_checksums
        )

    def warm_up(self) -> None:
        """Run once, so that libraries and compiled code are loaded before a patient waits."""
        self.score(np.ones((1, *self.card.shape), np.float32))
