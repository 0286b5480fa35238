"""Occlusion analysis: blanks each sensor and stretch of time, to see what carries a decision."""

import numpy as np
from sklearn.pipeline import Pipeline

from engine.base.archive import Arrays
from engine.estimators.committees.pairwise import PairwiseClassifier

STRETCHES = 10
_MOST_SAMPLES, _MOST_SPLITS = 16, 5


def _evidence(pipeline: Pipeline, values: np.ndarray) -> np.ndarray:
    for _, step in pipeline.steps[:-1]:
        values = step.transform(values)
    return pipeline[-1].evidence(values)


def reliance_of(
    pipeline: Pipeline, training: np.ndarray, held_out: np.ndarray, split: int
) -> Arrays:
    """How far the evidence moves, on average, when a part is replaced by the training mean."""
    if (
        not isinstance(pipeline[-1], PairwiseClassifier)
        or held_out.ndim != 3
        or split >= _MOST_SPLITS
    ):
        return {}
    samples = held_out[:: 1 + (len(held_out) - 1) // _MOST_SAMPLES]
    steps, sensors = samples.shape[1] - 1, samples.shape[2]
    before, to_mean = _evidence(pipeline, samples), training.mean(0) - samples
    # In time only the response is replaced, and gradually: a jump would be a feature of its own.
    place = np.clip((np.arange(steps) + 0.5) / steps * STRETCHES - 0.5, 0, STRETCHES - 1)
    ramps = np.maximum(1 - np.abs(place - np.arange(STRETCHES)[:, None]), 0).astype(np.float32)
    blankings = {
        "reliance_sensors": (to_mean * one for one in np.eye(sensors, dtype=np.float32)),
        "reliance_times": ((to_mean - to_mean[:, :1]) * np.r_[0, ramp][:, None] for ramp in ramps),
    }
    return {
        name: np.array(
            [np.abs(_evidence(pipeline, samples + change) - before).mean() for change in changes]
        )
        for name, changes in blankings.items()
    }
