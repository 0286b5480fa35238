"""The closed forms against plain refitting, and what auto and panel promise."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeClassifier

from device.errors import UserError
from engine.estimators.committees import ridge as ridge_module
from engine.estimators.committees.committee import AutoCommittee
from engine.estimators.committees.extra_trees import ExtraTrees, _as_arrays
from engine.estimators.committees.ridge import LeastSquaresSVM, ShrinkageLDA, ridge
from engine.estimators.features.panel import PanelSelector, TablePanelSelector, complete
from engine.estimators.features.random_kernels import VIEWS, RandomKernels
from engine.estimators.sampling import balancing_weights
from engine.estimators.trees.forest import votes
from engine.models.assessment import INCONCLUSIVE
from engine.models.storage import FORMAT, model_file, model_in
from engine.models.training import train
from engine.studies.workers import IN_THIS_PROCESS


def overlapping(rng, count, share=0.3):
    y = (rng.random(count) < share).astype(int)
    return (rng.normal(size=(count, 6)) + 0.6 * y[:, None] + 10).astype(np.float32), y


@pytest.mark.parametrize("features", [5, 60])
def test_held_out_margins_are_those_of_refitting_without_the_subject(features, monkeypatch):
    monkeypatch.setattr(ridge_module, "_PENALTIES", [0.7])
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(30, features)), rng.random(30) < 0.4, rng.integers(12, size=30)
    weights, margins = ridge(X, y, groups)

    def refit(rows):
        return Ridge(0.7, fit_intercept=False).fit(
            X[rows], 2.0 * y[rows] - 1, balancing_weights(1 * y)[rows]
        )

    assert np.allclose(weights, refit(groups >= 0).coef_)
    for group in set(groups):
        assert np.allclose(
            margins[groups == group], refit(groups != group).predict(X[groups == group])
        )


def test_lda_points_along_fishers_discriminant_and_finds_a_middle_class():
    rng = np.random.default_rng(0)
    X, y = overlapping(rng, 2000, 0.5)
    ours, theirs = (
        ShrinkageLDA().fit(X, y).weights_[:, 0],
        LinearDiscriminantAnalysis().fit(X, y).coef_[0],
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99
    grades = np.arange(300) % 3
    line = (4 * grades + rng.normal(0, 0.5, 300))[:, None]
    assert (ShrinkageLDA().fit(line, grades).predict(line) == grades).mean() > 0.98


@pytest.mark.parametrize("learner", [LeastSquaresSVM, ExtraTrees, AutoCommittee])
def test_a_ring_is_learned(learner):
    X = np.random.default_rng(0).normal(size=(900, 2)).astype(np.float32)
    y = np.where(np.hypot(*X.T) > 1.2, "out", "in")
    assert (learner().fit(X[:600], y[:600]).predict(X[600:]) == y[600:]).mean() > 0.9


def test_a_tree_as_arrays_votes_as_the_tree_does():
    X, y = overlapping(np.random.default_rng(0), 300)
    tree = ExtraTreeClassifier(random_state=0).fit(X[:150], y[:150])
    assert (votes(_as_arrays(tree), np.zeros(1, int), X)[:, 0] == tree.predict(X)).all()


@pytest.mark.soak
def test_autos_score_is_a_probability_and_its_threshold_keeps_the_wanted_sensitivity():
    rng = np.random.default_rng(1)
    (X, y), (new, truth) = overlapping(rng, 500), overlapping(rng, 6000)
    auto = AutoCommittee(sensitivity=0.95).fit(X, y)
    score = auto.predict_proba(new)[:, 1]
    for low in (0, 0.25, 0.5):
        inside = (low < score) & (score <= low + 0.25)
        assert truth[inside].mean() == pytest.approx(score[inside].mean(), abs=0.07)
    assert auto.predict(new)[truth == 1].mean() == pytest.approx(0.95, abs=0.03)
    assert (auto.predict(new) == (score >= auto.threshold)).all()
    plain = AutoCommittee().fit(X, y)
    sure, right = plain.is_conclusive(plain.evidence(new)), plain.predict(new) == truth
    assert right[sure].mean() > 0.82 > 0.7 > right[~sure].mean()


def test_a_wanted_sensitivity_needs_enough_patients_and_gives_none_away(cohort_task):
    with pytest.raises(UserError, match="takes 149 subjects"):
        train(cohort_task, "", "auto", {"sensitivity": 0.99}, jobs=IN_THIS_PROCESS)
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 4)) + 5 * y[:, None]
    auto = AutoCommittee(sensitivity=0.8).fit(X[:200], y[:200])
    assert (auto.predict(X[200:]) == y[200:]).all()


def test_replicates_do_not_make_auto_sure_of_noise():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 40))[groups] + rng.normal(0, 0.05, (120, 40))
    auto = AutoCommittee().fit(X, groups % 2, groups)
    assert auto.is_conclusive(auto.evidence(rng.normal(size=(200, 40)))).mean() < 0.05


@pytest.mark.parametrize("view", VIEWS)
def test_kernel_features_are_those_of_a_plain_convolution(cohort_task, view):
    X = cohort_task.dataset.values[:6]
    kernels = RandomKernels(view).fit(X[:5])
    signal, features = kernels._prepared(X)[5], kernels.transform(X)[5].reshape(-1, 4)
    for k in range(0, 600, 37):
        taps = np.zeros((kernels.taps_.shape[1] - 1) * kernels.dilations_[k] + 1)
        taps[:: kernels.dilations_[k]] = kernels.taps_[k]
        out = np.correlate(np.pad(kernels.mixes_[k] @ signal, len(taps) // 2), taps)
        out = out[kernels.skipped_[k] : len(out) - kernels.skipped_[k]]
        assert features[k] == pytest.approx(
            (out[:, None] > kernels.thresholds_[k]).mean(0), abs=0.02
        )


def test_a_panel_finds_features_that_matter_only_together_and_faint_ones():
    rng = np.random.default_rng(0)
    X, y = np.abs(rng.normal(10, 1, (300, 400))), np.arange(300) % 2
    X[:, 7] += 6 * (coin := rng.integers(2, size=300))
    X[:, 8] += 6 * (coin ^ y)
    X[:, 9] = np.abs(rng.normal(0.2 + 0.4 * y, 0.2))
    selected = PanelSelector(panel_size=8).fit(X, y).selected_
    assert {7, 8, 9} <= set(selected) and len(set(selected)) == 8


def test_a_tables_panel_does_not_depend_on_units():
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(size=(120, 60)), np.arange(120) % 2
    X[:, :3] += 2 * y[:, None]
    units = 2.0 ** rng.integers(-10, 10, 60)
    panels = [
        TablePanelSelector(panel_size=6).fit(each, y).selected_.tolist() for each in (X, X * units)
    ]
    assert panels[0] == panels[1] and {0, 1, 2} <= set(panels[0])


def test_forward_selection_takes_what_lowers_the_ridge_loss_most():
    rng = np.random.default_rng(0)
    X, y = rng.random((40, 15)).astype(np.float32), rng.integers(2, size=(40, 1)) * 1.0
    Z = np.sqrt(X) - np.sqrt(X).mean(0)
    Z /= Z.std()

    def loss(columns):
        fit = Ridge(3.0 * 40).fit(Z[:, columns], y)
        return ((fit.predict(Z[:, columns]).ravel() - y.ravel()) ** 2).sum() + 120 * (
            fit.coef_**2
        ).sum()

    chosen = [3]
    for _ in range(5):
        chosen.append(min(set(range(15)) - set(chosen), key=lambda j: loss([*chosen, j])))
    assert complete(X, y, np.ones(40), np.array([3]), 6).tolist() == chosen


@pytest.mark.soak
def test_an_auto_model_survives_its_file_and_says_inconclusive(cohort_task):
    model = train(cohort_task, "auto", "auto", {}, jobs=IN_THIS_PROCESS)
    loaded, values = model_in(model_file(model), "it"), cohort_task.dataset.values
    assert (
        loaded.score(values) == model.score(values)
        and loaded.card.to_dict() == model.card.to_dict()
    )
    sick, well = (values[cohort_task.y == label].mean(0) for label in (1, 0))
    results = [
        a.result
        for a in loaded.score(
            np.float32([s * sick + (1 - s) * well for s in np.linspace(0, 1, 41)])
        )
    ]
    assert (results[0], results[-1]) == ("control", "cancer") and INCONCLUSIVE in results
    assert list(map(len, loaded.card.reliance)) == [13, 10]
    _, description, arrays = FORMAT.unpack(model_file(model), "it")
    arrays["0.extractors_1/dilations_"][0] = 10**6
    with pytest.raises(UserError, match="not a sound model"):
        model_in(FORMAT.pack(description, arrays), "it")


def test_reliance_names_the_sensor_and_the_seconds_that_differ(cohort_task):
    y = np.arange(len(cohort_task.y)) // 2 % 2
    values = cohort_task.dataset.values[:1] + np.random.default_rng(0).normal(
        0, 0.02, cohort_task.dataset.values.shape
    ).astype("f4")
    values[y == 1, 1 + 400 : 1 + 480, 4] += 0.3
    samples = tuple(
        replace(s, label=cohort_task.classes[c])
        for s, c in zip(cohort_task.dataset.samples, y, strict=True)
    )
    task = replace(
        cohort_task, dataset=replace(cohort_task.dataset, values=values, samples=samples)
    )
    sensors, times = train(task, "", "auto", {}, jobs=IN_THIS_PROCESS).card.reliance
    assert (np.argmax(sensors), np.argmax(times)) == (4, 6)
