"""The worked example of docs/methods.md."""

import numpy as np
import pytest

from engine.estimators.trees import measures
from engine.estimators.trees.pruners import MDEP, MEP, MSEP, UMEP, Bagging, SDAcc

LABELS = np.array([1, 1, 1, 0, 0, 0])
RIGHT = np.array(
    [
        [1, 0, 0, 1, 1, 0],
        [1, 1, 0, 1, 0, 0],
        [1, 0, 0, 1, 1, 1],
        [0, 1, 1, 1, 0, 0],
        [0, 0, 0, 1, 1, 1],
    ],
    bool,
)
VOTES = np.where(RIGHT, LABELS, 1 - LABELS).T


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (measures.msep(RIGHT, LABELS, -1), [0.4013, 0.6358, 0.6049, 1.1081, 0.4013]),
        (measures.msep(RIGHT, LABELS, -0.5), [0.4013, 0.6358, 0.6049, 0.4322, 0.4013]),
        (measures.msep(RIGHT, 0 * LABELS, -1), [0.3342, 0.4013, 0.5378, 0.5686, 0.4013]),
        (measures.umep(RIGHT), [0.5365, 0.2682, 0.5365, 0, 0.2682]),
        (measures.mdep(RIGHT, 0.2), [1.4611, 1.7855, 2.5160, 2.4446, 1.7855]),
    ],
)
def test_scores(scores, expected):
    np.testing.assert_allclose(scores, expected, atol=5e-5)


@pytest.mark.parametrize(
    ("jury", "kept"),
    [
        (MSEP(3), [3, 1, 2]),
        (MSEP(3, theta=-0.5), [1, 2, 3]),
        (MEP(3), [3, 2, 1]),
        (UMEP(3), [0, 2, 1]),
        (MDEP(3), [2, 3, 1]),
        (SDAcc(3), [2, 3, 0]),
        (Bagging(), [0, 1, 2, 3, 4]),
    ],
)
def test_trees_kept_with_ties_to_the_earlier(jury, kept):
    assert jury.fit(VOTES, LABELS, pruning=np.ones(6, bool)).kept_.tolist() == kept


def test_the_kept_trees_vote():
    jury = MSEP(3).fit(VOTES, LABELS, pruning=np.ones(6, bool))
    assert jury.count_votes(VOTES)[:, 1].tolist() == [2, 2, 1, 0, 2, 2]
    assert jury.predict(VOTES).tolist() == [1, 1, 0, 0, 1, 1]


def test_with_three_classes_msep_is_mep_and_the_pool_settles_ties():
    rng = np.random.default_rng(0)
    votes, labels = rng.integers(3, size=(60, 41)), rng.integers(3, size=60)
    assert np.array_equal(MSEP().fit(votes, labels).kept_, MEP().fit(votes, labels).kept_)
    jury = MEP(keep=2).fit(votes, labels)
    tied = np.full((1, 41), 2)
    tied[0, jury.kept_[0]] = 0
    assert jury.predict(tied) == [2]
