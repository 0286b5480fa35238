"""How a model has done on patients that it never saw, by the diagnoses that have come in."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.base.text import fold
from engine.datasets.task import names_within
from engine.lab.cohort import Cohort
from engine.models.assessment import INCONCLUSIVE
from engine.records.entries import FiledModel, FiledTest, Result
from engine.studies.metrics import Estimate, Predictions

if TYPE_CHECKING:
    from engine.records.store import Records


@dataclass(frozen=True)
class TrackRecord:
    """Each patient counts once, with the first result: repeating a test cannot improve it."""

    class_counts: dict[str, int]
    estimates: dict[str, Estimate]
    left_out: Counter[str]
    """Scored patients that do not count, by the reason."""


def track_record(records: Records, model: FiledModel) -> TrackRecord:
    card = model.card
    classes = {part: n for n, name in enumerate(card.classes) for part in names_within(name)}
    classes |= {fold(name): n for n, name in enumerate(card.classes)}
    scored: dict[str, list[tuple[FiledTest, Result]]] = {}
    for test in reversed(records.tests.all()):
        for result in reversed(test.results):
            if result.model_id == model.id and (result.blinded or result.assessment.result):
                scored.setdefault(test.patient.id, []).append((test, result))
    counted, left_out = [], Counter[str]()
    for pairs in scored.values():
        objections = [Cohort().objection(test, records.demo) for test, _ in pairs]
        test, result = pairs[objections.index(None) if None in objections else 0]
        if any(each.assessment.seen_in_training for _, each in pairs):
            left_out["in its training data"] += 1
        elif None not in objections:
            left_out[objections[0] or ""] += 1
        elif result.blinded:
            left_out["blinded"] += 1
        elif result.assessment.result == INCONCLUSIVE and INCONCLUSIVE not in card.classes:
            left_out["with an inconclusive result"] += 1
        elif (truth := classes.get(fold(test.patient.diagnosis))) is None:
            left_out["with a diagnosis that is none of its classes"] += 1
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
