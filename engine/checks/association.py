"""Tests of whether a column of metadata is associated with the class."""

import warnings

import numpy as np
from scipy import stats

from engine.datasets.task import Task
from engine.studies.metadata import Column

_MOST_DRAWN = 100
"""Levels, up to which a sparse table is tested by drawing others like it."""


def subject_rows(task: Task) -> np.ndarray:
    """A row for each subject and class, since replicates are no further evidence."""
    return np.unique(np.column_stack([task.groups, task.y]), axis=0, return_index=True)[1]


def independence(levels: np.ndarray, outcome: np.ndarray) -> float:
    """The p-value that a set of levels has nothing to do with an outcome."""
    table = stats.contingency.crosstab(levels, outcome).count
    if min(table.shape) < 2:
        return 1.0
    if table.shape == (2, 2):
        return float(stats.fisher_exact(table).pvalue)
    result = stats.chi2_contingency(table)
    if result.pvalue < 0.05 and result.expected_freq.min() < 5 and len(table) <= _MOST_DRAWN:
        drawn = stats.MonteCarloMethod(4999, rng=np.random.default_rng(0))
        result = stats.chi2_contingency(table, correction=False, method=drawn)
    return float(result.pvalue)


def association(column: Column, task: Task) -> float:
    """The p-value that the classes are alike in this column."""
    rows = subject_rows(task)
    if not column.is_ordered or column.numbers is None:
        return independence(column.texts[rows], task.y[rows])
    rows = rows[~np.isnan(column.numbers[rows])]
    classes = [column.numbers[rows][task.y[rows] == label] for label in np.unique(task.y[rows])]
    if len(classes) < 2 or np.ptp(column.numbers[rows]) == 0:
        return 1.0
    # By ranks, and by means, which see more where a few lie far out; hence twice the smaller.
    with warnings.catch_warnings(action="ignore"):
        p_values = [test(*classes).pvalue for test in (stats.kruskal, stats.f_oneway)]
    return min(2 * float(np.nanmin(p_values)), 1.0)
