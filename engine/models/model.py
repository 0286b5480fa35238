"""A fitted pipeline with its card. The bench and `predict` both score through it."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from device.errors import UserError
from device.recording import Recording
from engine.breath.grid import on_grid
from engine.breath.quality import inspect
from engine.datasets.dataset import checksum
from engine.datasets.recordings import checksums_on
from engine.ensembles.pruners import Jury
from engine.learners.committee import Auto
from engine.models.assessment import INCONCLUSIVE, Assessment, refusal
from engine.models.card import Card
from engine.numerics import one_thread
from engine.origins import scoring_refusal

_SCALE_SLACK = 5


def magnitude(values: np.ndarray) -> float:
    return float(np.nansum(np.abs(values), dtype=float) / values.size)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    pipeline: Pipeline

    def assess(self, recording: Recording) -> Assessment:
        if self.card.grid is None:
            return Assessment(reason=f"This model takes {self.card.kind} data, not recordings.")
        if reason := scoring_refusal(self.card.origin, recording.origin):
            return Assessment(reason=reason)
        if findings := inspect(recording, self.card.grid):
            return refusal(findings)
        try:
            values = on_grid(recording, self.card.grid)
            (assessment,) = self.score(values[None])
        except UserError as error:
            return Assessment(reason=f"The model cannot take this recording. {error}")
        familiar = self.card.familiar
        if (
            assessment.result
            and familiar
            and (reason := familiar.objection(values, self.card.columns))
        ):
            return Assessment(reason=reason)
        return assessment

    def score(self, values: np.ndarray) -> list[Assessment]:
        """Samples in the shape of the training data."""
        card, classifier = self.card, self.pipeline[-1]
        inputs = values
        with one_thread():
            for _, step in self.pipeline.steps[:-1]:
                inputs = step.transform(inputs)
            if isinstance(classifier, Auto):
                evidence = classifier.evidence(inputs)
                labels, scores = classifier.decide(evidence), classifier.probabilities(evidence)
                conclusive = classifier.is_conclusive(evidence)
            else:
                labels, scores = classifier.predict(inputs), classifier.predict_proba(inputs)
                conclusive = np.ones(len(labels), bool)
        counts = classifier.count_votes(inputs).tolist() if isinstance(classifier, Jury) else None
        return [
            self._off_scale(values[row])
            or Assessment(
                result=card.classes[label] if conclusive[row] else INCONCLUSIVE,
                score=float(scores[row, 1 if card.positive else label]),
                votes=dict(zip(card.classes, counts[row], strict=True)) if counts else None,
                seen_in_training=checksum(values[row]) in card.training_checksums,
            )
            for row, label in enumerate(labels)
        ]

    def was_trained_on(self, recording: Recording) -> bool:
        return not checksums_on(self.card.grid, [recording]).isdisjoint(
            self.card.training_checksums
        )

    def _off_scale(self, values: np.ndarray) -> Assessment | None:
        (least, greatest), size = self.card.magnitudes, magnitude(values)
        if (
            self.card.settings.get("normalise")
            or least / _SCALE_SLACK <= size <= greatest * _SCALE_SLACK
        ):
            return None
        return Assessment(
            reason=f"Its values are around {size:.3g}, and the model's were {least:.3g} to "
            f"{greatest:.3g}. Are they in other units, or from another instrument?"
        )

    def warm_up(self) -> None:
        """Run once, so that libraries and compiled code are loaded before a patient waits."""
        steps = (1 + self.card.grid.steps,) if self.card.grid else ()
        self.score(np.ones((1, *steps, len(self.card.columns)), np.float32))
