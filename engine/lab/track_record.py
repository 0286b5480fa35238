"""A model's performance on patients that it never saw, by the diagnoses that have come in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.text import fold
from engine.datasets.task import names_within
from engine.lab.cohort import Cohort, Exclusion, Reason
from engine.models.assessment import INCONCLUSIVE
from engine.models.card import Card
from engine.records.entries import FiledModel, FiledTest, Result
from engine.studies.metrics import Estimate
from engine.studies.predictions import Predictions


@dataclass(frozen=True)
class TrackRecord:
    """Each patient counts once, with the first result: repeating a test cannot improve it."""

    class_counts: dict[str, int]
    estimates: dict[str, Estimate]
    left_out: Counter[Reason]
    """Scored patients that do not count, by the reason."""


def class_places(card: Card) -> dict[str, int]:
    """By folded diagnosis: the place of its class among the model's."""
    parts = {part: n for n, name in enumerate(card.classes) for part in names_within(name)}
    return parts | {fold(name): n for n, name in enumerate(card.classes)}


def track_record(model: FiledModel, tests: Sequence[FiledTest], demo: bool) -> TrackRecord:
    """From tests that are newest first."""
    card, classes = model.card, class_places(model.card)
    scored: dict[str, list[tuple[FiledTest, Result]]] = {}
    for test in reversed(tests):
        for result in reversed(test.results):
            if result.model_id == model.id and (result.blinded or result.assessment.result):
                scored.setdefault(test.patient.id, []).append((test, result))
    counted, left_out = [], Counter[Reason]()
    for pairs in scored.values():
        exclusions = [Cohort().exclusion(test, demo) for test, _ in pairs]
        test, result = pairs[exclusions.index(None) if None in exclusions else 0]
        if any(each.assessment.seen_in_training for _, each in pairs):
            left_out[Exclusion.IN_TRAINING] += 1
        elif None not in exclusions and (exclusion := exclusions[0]):
            left_out[exclusion] += 1
        elif result.blinded:
            left_out[Exclusion.BLINDED] += 1
        elif result.assessment.result == INCONCLUSIVE and INCONCLUSIVE not in card.classes:
            left_out[Exclusion.INCONCLUSIVE] += 1
        elif (truth := classes.get(fold(test.patient.diagnosis))) is None:
            left_out[Exclusion.UNKNOWN_CLASS] += 1
        else:
            said = result.assessment
            counted.append((truth, card.classes.index(said.result or ""), said.score))
    if not counted:
        return TrackRecord({}, {}, left_out)
    truths, predicted, score = map(np.array, zip(*counted, strict=True))
    # With more classes only the winner's score is stored, which gives no AUC.
    scores = (
        np.column_stack([1 - score, score])
        if card.positive
        else np.eye(len(card.classes))[predicted]
    )
    rows = np.arange(len(truths))
    estimates = Predictions(0 * rows, rows, rows, truths, predicted, scores).estimates()[None]
    return TrackRecord(
        dict(Counter(card.classes[truth] for truth in sorted(truths))),
        {rate: value for rate, value in estimates.items() if card.positive or rate != "auc"},
        left_out,
    )
