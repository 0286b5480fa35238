"""Each fast path against a literal refit in exact fractions, with constant features and ties."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import neighbors
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from engine.estimators.centroid import statistics
from engine.estimators.centroid.boosting import BoostedCentroids, BoostedFeatures
from engine.estimators.centroid.centroid import DELTAS, NearestCentroid, ShrunkenCentroid
from engine.estimators.centroid.selectors import (
    BackwardSelection,
    ForwardSelection,
    KSTest,
    PTest,
    TTest,
)
from engine.estimators.centroid.training_set import TrainingSet
from engine.estimators.features.projections import FisherDiscriminant, FullPCA


@st.composite
def problems(draw, coarse=True):
    """Few distinct values, so that ties abound; a constant and a repeated feature; replicates."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    subjects = draw(st.integers(5, 10))
    groups = np.r_[0:subjects, rng.integers(subjects, size=draw(st.integers(0, 6)))]
    y = groups % 2
    if draw(st.booleans()):
        y[-1] = 1 - y[-1]  # perhaps a subject in both classes
    if min(len(set(groups[y == label])) for label in (0, 1)) < 2:
        y = groups % 2
    X = rng.integers(3, size=(len(y), 6)) if coarse else rng.normal(size=(len(y), 6))
    X = X + draw(st.integers(0, 2)) * y[:, None] * rng.integers(2, size=6)
    return np.column_stack([np.full(len(y), 0.1), X, X[:, 0]]).astype("f4"), y, groups


def literal_calls(X, y, train, test, features):
    exact = np.array([[Fraction(float(v)) for v in row] for row in X[:, features]], object)
    centroids = [exact[train & (y == label)].mean(0) for label in (0, 1)]
    return [abs(x - centroids[0]).sum() > abs(x - centroids[1]).sum() for x in exact[test]]


def left_out_score(y, groups, calls_for):
    calls = np.zeros(len(y), bool)
    for group in set(groups):
        calls[groups == group] = calls_for(groups != group, groups == group)
    return sum(Fraction(int((calls == y)[y == c].sum()), 2 * int((y == c).sum())) for c in (0, 1))


def scorer(X, y, groups):
    return lambda chosen: left_out_score(
        y, groups, lambda *parts: literal_calls(X, y, *parts, list(chosen))
    )


@given(problems())
def test_the_classifier(problem):
    X, y, _ = problem
    everyone = np.ones(len(y), bool)
    expected = literal_calls(X, y, everyone, everyone, slice(None))
    assert NearestCentroid().fit(X, y).predict(X).tolist() == expected


@given(problems(), st.sampled_from([(PTest, "p"), (TTest, "t"), (KSTest, "ks")]))
def test_filters(problem, kind):
    X, y, groups = problem
    statistic = getattr(statistics, f"{kind[1]}_statistic")(TrainingSet(X, y))
    ranking, score = statistics.most_relevant_first(statistic), scorer(*problem)
    scores = [score(ranking[:size]) for size in range(1, 9)]
    fitted = kind[0]().fit(X, y, groups)
    assert fitted.selected_.tolist() == ranking[: scores.index(max(scores)) + 1].tolist()
    np.testing.assert_allclose(fitted.curve_, [range(1, 9), list(map(float, scores))])


@given(problems())
def test_forward_selection(problem):
    score, chosen, best = scorer(*problem), [], -1
    while left := [feature for feature in range(8) if feature not in chosen]:
        feature = max(left, key=lambda feature: score([*chosen, feature]))
        if score([*chosen, feature]) <= best:
            break
        chosen.append(feature)
        best = score(chosen)
    assert ForwardSelection().fit(*problem).selected_.tolist() == chosen


@given(problems())
def test_backward_selection(problem):
    score = scorer(*problem)
    kept = statistics.most_relevant_first(statistics.ks_statistic(TrainingSet(*problem))).tolist()
    before = None
    while kept != before:
        before = list(kept)
        for feature in reversed(before):
            rest = [other for other in kept if other != feature]
            if rest and score(rest) >= score(kept):
                kept = rest
    assert BackwardSelection().fit(*problem).selected_.tolist() == kept


def literal_shrunken_calls(X, y, train, test, delta):
    X, labels = X.astype(float), y[train]
    overall = X[train].mean(0)
    means = np.array([X[train][labels == label].mean(0) for label in (0, 1)])
    sd = np.sqrt(((X[train] - means[labels]) ** 2).sum(0) / max(len(labels) - 2, 1))
    step = np.sqrt(1 / np.bincount(labels) - 1 / len(labels))[:, None] * (sd + np.median(sd))
    shrunk = overall + np.sign(means - overall) * np.maximum(abs(means - overall) - delta * step, 0)
    return abs(X[test] - shrunk[0]).sum(1) > abs(X[test] - shrunk[1]).sum(1) + 1e-9


@given(st.one_of(problems(), problems(coarse=False)))
def test_shrunken_centroids(problem):
    X, y, groups = problem
    scores = [
        left_out_score(y, groups, lambda *parts, d=delta: literal_shrunken_calls(X, y, *parts, d))
        for delta in DELTAS
    ]
    best = max(zip(scores, DELTAS, strict=True))[1]
    fitted, everyone = ShrunkenCentroid().fit(X, y, groups), np.ones(len(y), bool)
    assert (
        fitted.predict(X).tolist()
        == literal_shrunken_calls(X, y, everyone, everyone, best).tolist()
    )
    inner = fitted.curve_[1, ::-1]
    np.testing.assert_allclose(inner, list(map(float, scores[: len(inner)])))


@pytest.mark.parametrize("delta", [0.5, 2])
def test_shrinkage_agrees_with_scikit_learn(delta):
    rng = np.random.default_rng(0)
    y = (np.arange(50) < 20).astype(int)
    X = (rng.normal(size=(50, 40)) + y[:, None] * np.linspace(0, 3, 40)).astype("f4")
    ours = ShrunkenCentroid(delta).fit(X, y)
    theirs = neighbors.NearestCentroid(shrink_threshold=delta).fit(X.astype(float), y).centroids_
    assert 0 < len(ours.selected_) < 40
    assert set(ours.selected_) == set(np.flatnonzero(abs(theirs[0] - theirs[1]) > 1e-12))
    np.testing.assert_allclose(ours.centroids_, theirs[:, ours.selected_])


@given(st.one_of(problems(), problems(coarse=False)))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_statistics_agree_with_scipy(problem):
    X, y, _ = problem
    data, a, b = TrainingSet(X, y), X[y == 0].astype(float), X[y == 1].astype(float)
    t, p = (
        abs(stats.ttest_ind(a, b).statistic),
        abs(a.mean(0) - b.mean(0)) / (a.std(0, ddof=1) + b.std(0, ddof=1)),
    )
    varies = (np.ptp(a, axis=0) + np.ptp(b, axis=0)) > 0
    np.testing.assert_allclose(statistics.t_statistic(data)[varies], t[varies], atol=1e-9)
    np.testing.assert_allclose(statistics.p_statistic(data)[varies], p[varies], atol=1e-9)
    np.testing.assert_allclose(
        statistics.ks_statistic(data), stats.ks_2samp(a, b).statistic, atol=1e-12
    )
    assert statistics.t_statistic(data)[0] == statistics.p_statistic(data)[0] == 0


@given(problems(coarse=False), st.booleans())
def test_boosting(problem, one_feature):
    X, y, _ = problem
    values, weights, tally, says = X.astype(float), np.full(len(y), 1 / len(y)), 0, []
    for _ in range(50):
        c0, c1 = (np.average(values[y == c], axis=0, weights=weights[y == c]) for c in (0, 1))
        gaps = abs(values - c0) - abs(values - c1)
        calls = (gaps if one_feature else gaps.sum(1, keepdims=True)).T > 1e-9
        calls = calls[((calls != y) @ weights).round(12).argmin()]
        error = max(weights @ (calls != y), 1e-10)
        if error > 0.5 - 1e-10:
            break
        says.append(np.log((1 - error) / error))
        tally = tally + says[-1] * (2 * calls - 1)
        if np.array_equal(tally > 0, y):
            break
        weights = weights * np.exp(says[-1] * (calls != y))
        weights /= weights.sum()
    fitted = (BoostedFeatures if one_feature else BoostedCentroids)().fit(X, y)
    np.testing.assert_allclose(fitted.says_, says or [1], rtol=1e-6)


def test_the_projections():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)), np.arange(60) % 2
    ours, theirs = (
        FisherDiscriminant().fit_transform(X, y),
        LinearDiscriminantAnalysis().fit_transform(X, y),
    )
    assert abs(np.corrcoef(ours.T, theirs.T)[0, 1]) == pytest.approx(1)
    assert FullPCA().fit_transform(rng.normal(size=(20, 300))).shape == (20, 18)
