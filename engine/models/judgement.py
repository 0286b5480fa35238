"""What a fitted pipeline says of samples. Validation, `predict` and the bench all ask here."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from engine.estimators.committees.committee import calls
from engine.estimators.numerics import one_thread
from engine.estimators.trees.pruners import Jury
from engine.models.domain import Domain


@dataclass(frozen=True, eq=False)
class Judgements:
    """Each has an entry for every sample, also for one that is refused."""

    labels: np.ndarray
    scores: np.ndarray
    """(samples, the classes that were trained on)."""
    conclusive: np.ndarray
    objections: list[str | None]
    votes: np.ndarray | None


def judge(
    pipeline: Pipeline, domain: Domain, values: np.ndarray, columns: tuple[str, ...]
) -> Judgements:
    classifier, inputs = pipeline[-1], values
    with one_thread():
        for _, step in pipeline.steps[:-1]:
            inputs = step.transform(inputs)
        labels, scores, conclusive = calls(classifier, inputs)
        objections = domain.objections(values, pipeline, columns)
    votes = classifier.count_votes(inputs) if isinstance(classifier, Jury) else None
    return Judgements(labels, scores, conclusive, objections, votes)
