"""Moving old samples undoes a known drift, and invents none."""

import numpy as np
import pytest

from engine.estimators.preprocessing.arcsinh import ArcsinhScaler
from engine.estimators.preprocessing.drift import moved

Y = np.arange(40) % 2


@pytest.mark.parametrize("seed", range(5))
def test_a_gain_for_each_feature_is_undone_and_an_offset_for_a_signed_one(seed):
    rng = np.random.default_rng(seed)
    old = rng.lognormal(Y[:, None], 1, (40, 6)) * [1, 1, 1e6, 1e-6, -1, 1]
    old[:, 5] = rng.normal(0, 1, 40)
    new = old * np.r_[rng.lognormal(0, 3, 5), 1] + [0, 0, 0, 0, 0, 1]
    found = moved(old, Y, new, Y)
    assert found[:, :5] == pytest.approx(new[:, :5], rel=1e-4)
    assert found[:, 5] == pytest.approx(new[:, 5], abs=1e-4)


def test_a_lacking_class_does_not_pass_for_drift():
    old = np.random.default_rng(0).lognormal(3 * Y[:, None], 0.1, (40, 4))
    assert moved(old, Y, old[Y == 0], Y[Y == 0]) == pytest.approx(old, rel=1e-4)
    assert moved(old, Y, old[Y == 1], Y[Y == 1]) == pytest.approx(old, rel=1e-4)


def test_empty_cells_stay_empty_and_spoil_nothing():
    old = np.random.default_rng(0).lognormal(0, 1, (40, 4))
    old[:, 3], old[0, 0] = 0, np.nan
    new = 2 * old
    new[:, 1] = np.nan
    assert moved(old, Y, new, Y) == pytest.approx(old * [2, 1, 2, 1], rel=1e-4, nan_ok=True)


def test_a_recordings_level_and_response_move_apart():
    rng = np.random.default_rng(0)
    level, response = rng.uniform(90, 110, (40, 1, 3)), rng.uniform(1, 9, (40, 21, 3))
    response[:, 0] = response[..., 2] = 0
    new = level * [2, 0.5, 1] + response * [0.3, 4, 1]
    assert moved(level + response, Y, new, Y) == pytest.approx(new, rel=1e-4)


def test_under_drift_a_gain_moves_weak_and_strong_responses_alike():
    X = np.column_stack([np.geomspace(1, 10, 40), np.linspace(-1, 1, 40)])
    usual, scaler = ArcsinhScaler().fit(X), ArcsinhScaler(under_drift=True).fit(X)
    assert (scaler.transform(2 * X) - scaler.transform(X))[:, 0] == pytest.approx(0.69, abs=0.01)
    assert np.array_equal(scaler.transform(X)[:, 1], usual.transform(X)[:, 1])
