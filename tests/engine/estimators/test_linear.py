"""The linear classifiers that come from scikit-learn and are tuned by subject."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import scale

from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.estimators.committees.logistic import ElasticNetLogistic
from engine.estimators.committees.pls_da import PLSDA
from engine.models.storage import model_file, model_in
from engine.models.training import train
from engine.studies.workers import IN_THIS_PROCESS

CLASSIFIERS = {"pls-da": PLSDA, "logistic": ElasticNetLogistic}
each = pytest.mark.parametrize("classifier", CLASSIFIERS.values())


def grades(counts, apart, seed=0, features=6):
    """Classes in a row along the first feature."""
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(seed).normal(size=(len(y), features))
    X[:, 0] += apart * y
    return X, y


@each
def test_a_small_class_is_found_as_often_as_a_large_one(classifier):
    X, y = grades([2000, 2000], 1.5, seed=1)
    right = classifier().fit(*grades([450, 50], 1.5)).predict(X) == y
    assert min(right[y == 0].mean(), right[y == 1].mean()) > 0.68


@each
def test_a_middle_class_is_not_masked_whatever_the_units(classifier):
    (X, y), (new, truth) = grades([30] * 3, 5), grades([50] * 3, 5, seed=1)
    units = 10.0 ** np.arange(-3, 3)
    predicted = classifier().fit(X * units, y).predict(new * units)
    assert (predicted[truth == 1] == 1).mean() > 0.9


@each
def test_replicates_of_noise_earn_no_confidence(classifier):
    X, y = (part.repeat(3, 0) for part in grades([15, 15], 0, features=100))
    new = np.random.default_rng(9).normal(size=(200, 100))
    by_subject, by_sample = (
        np.abs(classifier().fit(X, y, groups).predict_proba(new) - 0.5).mean()
        for groups in (np.arange(90) // 3, None)
    )
    assert by_subject < 0.15 < by_sample


@each
def test_constant_or_repeated_features_and_a_lone_subject_do_no_harm(classifier):
    X, y = grades([1, 9], 8)
    assert classifier().fit(X[:, [0] * 20], y).score(X[:, [0] * 20], y) == 1
    assert np.allclose(classifier().fit(0 * X, y).predict_proba(X), [0.1, 0.9])


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_model_survives_its_file(method, tmp_path):
    X, y = grades([12, 12], 6)
    rows = (",".join([("control", "cancer")[c], *map(str, x)]) for c, x in zip(y, X, strict=True))
    (path := tmp_path / "table.csv").write_text("\n".join(["label,s1,s2,s3,s4,s5,s6", *rows]))
    task = make_task(read_dataset(path))
    model, values = train(task, "it", method, {}, jobs=IN_THIS_PROCESS), task.dataset.values
    loaded = model_in(model_file(model), "it").pipeline
    assert np.array_equal(loaded.predict_proba(values), model.pipeline.predict_proba(values))
    assert loaded.score(values, task.y) == 1


def test_pls_da_points_where_pls_regression_does():
    X, y = grades([20, 12], 2, features=40)
    expected = 2 * PLSRegression(3, scale=False).fit(scale(X), y).predict(scale(X))
    margins = PLSDA(3).fit(X, y).margins(X)[:, 0]
    assert np.ptp(margins - expected) < 1e-5
    assert margins[y == 0].mean() == pytest.approx(-margins[y == 1].mean(), abs=1e-5)


def test_the_lasso_drops_noise_and_ridge_keeps_it():
    X, y = grades([40, 40], 4, features=200)
    lasso, ridge = (ElasticNetLogistic(0.2, ratio).fit(X, y).weights_ for ratio in (1.0, 0.0))
    assert np.flatnonzero(lasso).tolist() == [0] and ridge.all()
