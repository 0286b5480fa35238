import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from engine.estimators.trees.adaboost import AdaBoost
from engine.estimators.trees.cart import TreeBuilder
from engine.estimators.trees.forest import LEAF, votes
from engine.estimators.trees.pool import TreePool
from engine.estimators.trees.pruners import MSEP


def blobs(seed, samples=80, features=6, classes=2, gap=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % classes
    return (rng.normal(size=(samples, features)) + gap * y[:, None]).astype("f4"), y


def impurity(y, weights, sides):
    totals = [np.bincount(y[side], weights[side]) for side in sides]
    return sum(t.sum() - (t**2).sum() / t.sum() for t in totals)


@given(st.integers(0, 10_000), st.integers(2, 4), st.sampled_from([0, 1, 6]))
def test_every_node_splits_as_well_as_scikit_learn_would(seed, classes, decimals):
    X, y = blobs(seed, 40, 4, classes)
    X, rng = X.round(decimals), np.random.default_rng(seed)
    weights = np.bincount(rng.integers(40, size=30), minlength=40)
    tree = TreeBuilder(X, y).grow(weights, rng)
    pending = [(0, weights > 0)]
    while pending:
        node, here = pending.pop()
        best = DecisionTreeClassifier(max_depth=1).fit(X[here], y[here], weights[here]).tree_
        assert tree.label[node] == np.bincount(y[here], weights[here]).argmax()
        assert (tree.feature[node] == LEAF) == (best.node_count == 1)
        if best.node_count > 1:
            above = X[:, tree.feature[node]] > tree.threshold[node]
            sides = [here & ~above, here & above]
            least = (best.impurity * best.weighted_n_node_samples)[1:].sum()
            assert impurity(y, weights, sides) == pytest.approx(least, abs=1e-7)
            pending += [(tree.child[node], sides[0]), (tree.child[node] + 1, sides[1])]


def test_a_full_tree_fits_its_samples():
    X, y = blobs(0, classes=3)
    tree = TreeBuilder(X, y).grow(np.ones(80), np.random.default_rng(0))
    assert np.array_equal(votes(tree, np.zeros(1, int), X)[:, 0], y)


@pytest.mark.parametrize("classes", [2, 3])
def test_adaboost_agrees_with_scikit_learn(classes):
    (X, y), (unseen, _) = blobs(1, 200, classes=classes, gap=0.5), blobs(2, 200, classes=classes)
    ours, theirs = AdaBoost().fit(X, y), AdaBoostClassifier(random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.says_, theirs.estimator_weights_, rtol=1e-6)
    assert np.array_equal(ours.predict(unseen), theirs.predict(unseen))


def test_no_tree_sees_the_pruning_part():
    X, y = blobs(0)
    pruning = np.arange(80) >= 60
    spoiled = np.where(pruning[:, None], 99, X)
    pools = [TreePool().fit(features, y, pruning).transform(X) for features in (X, spoiled)]
    assert pools[0].shape == (80, 101) and np.array_equal(*pools)


def test_msep_works_in_scikit_learns_own_tools():
    X, y = blobs(0, gap=4)
    names = np.array(["healthy", "ill"])[y]
    pipeline = make_pipeline(TreePool(), MSEP(pos_label="ill"))
    assert cross_val_score(pipeline, X, names, cv=3).mean() > 0.9


def test_msep_takes_the_disease_from_its_parameter_and_not_from_the_alphabet():
    X, y = blobs(0, gap=0.5)
    pruning = np.arange(len(y)) >= 50
    votes, names = TreePool().fit(X, y, pruning).transform(X), np.array(["control", "cancer"])[y]
    by_number = MSEP().fit(votes, y, pruning).kept_.tolist()
    assert MSEP(pos_label="cancer").fit(1 - votes, names, pruning).kept_.tolist() == by_number
    assert MSEP(pos_label="control").fit(1 - votes, names, pruning).kept_.tolist() != by_number
    with pytest.raises(ValueError, match="pos_label must be"):
        MSEP().fit(1 - votes, names, pruning)
