import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from engine.studies.intervals import interval
from engine.studies.predictions import Predictions


def predictions(truth, predicted, scores=None, group=None, split=None):
    rows = np.arange(len(truth))
    scores = np.eye(max(*truth, *predicted, 1) + 1)[predicted] if scores is None else scores
    group, split = rows if group is None else group, 0 * rows if split is None else split
    return Predictions(split, rows, group, np.array(truth), np.array(predicted), scores)


@given(st.integers(0, 10_000), st.integers(2, 4))
@pytest.mark.soak
def test_rates_agree_with_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    truth, split = np.arange(120) % classes, np.arange(120) // 40
    scores = rng.multinomial(11, np.full(classes, 1 / classes), 120) / 11
    called = scores.argmax(1)
    found = predictions(truth, called, scores, split=split)
    estimates = found.estimates(intervals=False)[None]
    average = "binary" if classes == 2 else "macro"
    rests = [(truth != c, called != c) for c in ([1] if classes == 2 else range(classes))]
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "sensitivity": metrics.recall_score(truth, called, average=average),
        "specificity": np.mean([metrics.recall_score(*rest) for rest in rests]),
        "ppv": metrics.precision_score(truth, called, average=average),
        "npv": np.mean([metrics.precision_score(*rest) for rest in rests]),
        "auc": metrics.roc_auc_score(
            truth, scores[:, 1] if classes == 2 else scores, multi_class="ovr"
        ),
    }
    assert {name: estimate.value for name, estimate in estimates.items()} == pytest.approx(expected)
    by_split = [np.mean((truth == called)[split == s]) for s in range(3)]
    assert estimates["accuracy"].spread == pytest.approx(np.std(by_split, ddof=1))
    assert np.array_equal(found.confusion, metrics.confusion_matrix(truth, called))
    curve = metrics.roc_curve(truth == 1, scores[:, 1], drop_intermediate=False)
    np.testing.assert_allclose(found.roc(1), curve[:2])


def test_what_is_undefined_is_not_zero():
    estimates = predictions([0, 0, 1], [0, 0, 0]).estimates()[None]
    assert np.isnan(estimates["ppv"].value) and estimates["sensitivity"].value == 0
    assert np.isnan(estimates["accuracy"].spread)


def test_intervals_count_subjects_not_predictions():
    truth = np.arange(100) % 2
    called = np.where(np.arange(100) < 80, truth, 1 - truth)
    once = predictions(truth, called).estimates()[None]["accuracy"]
    repeated = predictions(
        np.tile(truth, 20), np.tile(called, 20), group=np.tile(np.arange(100), 20)
    )
    assert (once.low, once.high) == pytest.approx(binomtest(80, 100).proportion_ci(), abs=0.025)
    again = repeated.estimates()[None]["accuracy"]
    assert (again.low, again.high) == pytest.approx((once.low, once.high))


def test_a_perfect_score_still_has_an_interval():
    truth = [1] * 8 + [0] * 30
    sensitivity = predictions(truth, truth).estimates()[None]["sensitivity"]
    wilson = tuple(binomtest(8, 8).proportion_ci(method="wilson"))
    assert (sensitivity.low, sensitivity.high) == pytest.approx(wilson, abs=1e-3)


def test_a_mistake_never_raises_the_lower_end_of_an_interval():
    truth = [1] * 8 + [0] * 4
    perfect, flawed = (
        predictions(truth, calls).estimates()[None]["balanced_accuracy"]
        for calls in (truth, [0, *truth[1:]])
    )
    assert flawed.low < perfect.low < 0.75


def test_the_lower_end_of_the_auc_follows_the_auc():
    truth, noise = np.arange(40) % 2, np.random.default_rng(0).normal(size=40)
    scores = (np.column_stack([-s, s]) for s in (noise + gap * truth for gap in (1, 1.5, 9)))
    lows = [predictions(truth, truth, each).estimates()[None]["auc"].low for each in scores]
    assert lows[0] < lows[1] - 0.01 < lows[2] - 0.02


def test_the_spread_says_how_many_splits_it_leaves_out():
    found = predictions([0, 1] * 3, [0, 0, 0, 1, 1, 1], split=np.arange(6) // 2)
    estimates = found.estimates()[None]
    assert (estimates["ppv"].undefined, estimates["accuracy"].undefined) == (1, 0)


@pytest.mark.soak
def test_cross_validation_of_noise_holds_chance_in_its_interval():
    rng, truth, held = np.random.default_rng(0), np.arange(60) % 2, []
    fold = np.arange(60) // 2 % 5
    for X in rng.normal(size=(400, 60, 10)):
        signed = (X - X.mean(0)) * (2 * truth - 1)[:, None]
        lead = np.sum((X - X.mean(0)) * ((fold[:, None] != fold) @ signed), 1)
        found = predictions(truth, 1 * (lead > 0), np.column_stack([-lead, lead]), split=fold)
        estimates = found.estimates()[None]
        held.append([estimates[r].low <= 0.5 <= estimates[r].high for r in ("accuracy", "auc")])
    assert np.mean(held, 0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_one_class_all_wrong_and_one_all_right_is_still_uncertain():
    low, high = interval("balanced_accuracy", 0.5, 0, 8, 0)
    one_class = binomtest(0, 4).proportion_ci(method="wilson").high
    assert (low, high) == pytest.approx((0.5 - one_class / 2, 0.5 + one_class / 2))
