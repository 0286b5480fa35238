"""Classifies samples, or refuses them. Validation, `predict` and the bench all call this."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from engine.estimators.committees.committee import classify
from engine.estimators.numerics import one_thread
from engine.estimators.trees.pruners import PrunedEnsemble
from engine.models.domain import ApplicabilityDomain


@dataclass(frozen=True, eq=False)
class Judgements:
    """A pipeline's output, with an entry for every sample, also for one that is refused."""

    labels: np.ndarray
    scores: np.ndarray
    """(samples, the classes that were trained on)."""
    conclusive: np.ndarray
    refusals: list[str | None]
    votes: np.ndarray | None


def judge(
    pipeline: Pipeline, domain: ApplicabilityDomain, values: np.ndarray, columns: tuple[str, ...]
) -> Judgements:
    classifier, inputs = pipeline[-1], values
    with one_thread():
        for _, step in pipeline.steps[:-1]:
            inputs = step.transform(inputs)
        labels, scores, conclusive = classify(classifier, inputs)
        refusals = domain.refusals(values, pipeline, columns)
    votes = classifier.count_votes(inputs) if isinstance(classifier, PrunedEnsemble) else None
    return Judgements(labels, scores, conclusive, refusals, votes)
