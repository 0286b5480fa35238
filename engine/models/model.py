"""A fitted pipeline with its card. The bench and `predict` both score through it."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.base.origins import scoring_refusal
from engine.datasets.dataset import checksum
from engine.datasets.recordings import checksums_on
from engine.estimators.preprocessing.recordings import BaselineCorrection
from engine.models.assessment import INCONCLUSIVE, Assessment, refusal
from engine.models.card import Card
from engine.models.domain import ApplicabilityDomain
from engine.models.judgement import judge
from engine.models.novelty import NoveltyDetector
from engine.signals.grid import on_grid
from engine.signals.quality import inspect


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

    def assess(self, recording: Recording) -> Assessment:
        try:
            return self.score(self.values_of(recording)[None])[0]
        except UserError as error:
            return Assessment(reason=str(error))

    def score(self, values: np.ndarray) -> list[Assessment]:
        """Samples in the shape of the training data, as one batch."""
        card, trained_on = self.card, set(self.card.training_checksums)
        domain = ApplicabilityDomain(card.magnitudes, card.response_range, self.novelty)
        said = judge(self.pipeline, domain, values, card.columns)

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
        steps = (1 + self.card.grid.steps,) if self.card.grid else ()
        self.score(np.ones((1, *steps, len(self.card.columns)), np.float32))
