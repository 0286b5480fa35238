"""Test statistics of each feature between two classes. A constant feature scores 0."""

import numpy as np

from engine.estimators.centroid.training_set import TrainingSet


def _separation(data: TrainingSet, spread: np.ndarray) -> np.ndarray:
    difference = np.abs(np.diff(data.centroids(), axis=0)[0])
    with np.errstate(divide="ignore"):
        return np.divide(
            difference, spread, out=np.zeros_like(spread), where=difference > data.ties
        )


def _squares(data: TrainingSet) -> np.ndarray:
    """Each class's sum of squared deviations: (2, features)."""
    return np.array([data.values[data.y == label].var(0) * data.counts[label] for label in (0, 1)])


def p_statistic(data: TrainingSet) -> np.ndarray:
    """|mean1 - mean0| / (sd1 + sd0)."""
    return _separation(
        data, np.sqrt(_squares(data) / np.maximum(data.counts - 1, 1)[:, None]).sum(0)
    )


def t_statistic(data: TrainingSet) -> np.ndarray:
    """Student's |t|, with pooled variance."""
    pooled = _squares(data).sum(0) / (len(data.y) - 2)
    return _separation(data, np.sqrt(pooled * (1 / data.counts).sum()))


def ks_statistic(data: TrainingSet) -> np.ndarray:
    """The greatest distance between the classes' empirical distribution functions."""
    leads = []
    for block in np.array_split(data.columns, 1 + data.columns.size // 200_000):  # stays in cache
        order = np.argsort(block, axis=1)
        between_values = np.diff(np.take_along_axis(block, order, axis=1), axis=1) > 0
        leads.append((np.abs(data.worth[order[:, :-1]].cumsum(1)) * between_values).max(1))
    return np.concatenate(leads) / data.counts.prod()


def most_relevant_first(statistic: np.ndarray) -> np.ndarray:
    """Ties, within rounding, go to the earlier feature."""
    return np.argsort(-statistic.astype(np.float32), kind="stable")
