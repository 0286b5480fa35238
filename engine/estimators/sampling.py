"""Stratified sampling of subjects, and sample weights that balance the classes."""

import numpy as np

PRUNING_SHARE = 2 / 9
"""Of the subjects outside the test part: the 2 of the paper's 7:2:1."""


def strata(y: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's group, counted from 0, and each group's stratum: the classes that it has."""
    group = np.unique(groups, return_inverse=True)[1]
    has_class = np.zeros((group.max() + 1, y.max() + 1), bool)
    has_class[group, y] = True
    # A mix of classes that few subjects have would never be drawn: those go by one of theirs.
    _, mix, sizes = np.unique(has_class, axis=0, return_inverse=True, return_counts=True)
    rare = sizes[mix] < 3
    has_class[rare] &= has_class[rare].cumsum(1) == 1
    return group, np.unique(has_class, axis=0, return_inverse=True)[1]


def draw_subjects(
    y: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask over samples. Each stratum gives at least one subject, and keeps at least one."""
    group, stratum = strata(y, groups)
    drawn = np.zeros(len(stratum), bool)
    for members in (np.flatnonzero(stratum == s) for s in range(stratum.max() + 1)):
        count = min(max(round(share * len(members)), 1), len(members) - 1)
        drawn[rng.choice(members, count, replace=False)] = True
    return drawn[group]


def pruning_part(y: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return draw_subjects(y, groups, PRUNING_SHARE, rng)


def balancing_weights(y: np.ndarray) -> np.ndarray:
    """Each class weighs the same, and the mean weight is 1."""
    counts = np.bincount(y)
    return len(y) / np.count_nonzero(counts) / counts[y]
