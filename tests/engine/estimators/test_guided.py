"""The guided autoencoder, and the views of a recording that it reads."""

import subprocess
import sys

import numpy as np
import pytest

import resources
from engine.datasets.dataset import Kind
from engine.estimators.features.stretches import VIEWS, StretchFeatures
from engine.studies.fitting import Data, Fitter
from tests.conftest import ROOT

QUICK = {"guided_updates": 80}


def recordings(classes, each, seed=0):
    """Each class has its own pattern across six sensors, at any concentration."""
    rng, y = np.random.default_rng(seed), np.tile(np.arange(classes), each)
    heights = rng.uniform(0.2, 2, (classes, 6))[y] * rng.uniform(0.8, 1.2, (len(y), 1))
    rise = 1 - np.exp(-np.linspace(0, 4, 41))
    X = 2 + heights[:, None] * rise[:, None] + rng.normal(0, 0.02, (len(y), 41, 6))
    return X.astype("f4"), y


def held_out_calls(X, y, train):
    rows = np.arange(len(y))
    fitter = Fitter(Data(Kind.RECORDINGS, X, y, rows, np.arange(6)), rows[:train], rows[train:], 0)
    return fitter.fit("guided-gru-ae+msep", QUICK).predict()


def test_many_classes_with_few_samples_each_are_learned():
    X, y = recordings(20, 7)
    assert np.mean(held_out_calls(X, y, 100)[0] == y[100:]) > 0.85


def test_shuffled_labels_give_chance_and_the_test_part_teaches_nothing():
    X, y = recordings(2, 150)
    y = np.random.default_rng(0).permutation(y)
    calls, scores = held_out_calls(X, y, 60)
    assert np.mean(calls == y[60:]) == pytest.approx(0.5, abs=0.1)
    X[61:], y[60:] = 7 * X[61:], 1 - y[60:]
    assert np.array_equal(held_out_calls(X, y, 60)[1][0], scores[0])


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("steps", [3, 41])
def test_a_view_ignores_units_and_a_dead_sensor(view, steps):
    X = recordings(3, 8)[0][:, :steps].copy()
    X[:, :, 0], X[:, :, 1] = 0, 3.3
    seen, rescaled = (StretchFeatures(view, 4).fit_transform(each) for each in (X, X * 1024))
    assert seen.shape == (24, 4, 6) and abs(seen[:, :, :2]).max() < 1e-3
    assert (view == "slope" and steps == 3) or seen[:, :, 2:].std() == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(rescaled, seen, atol=1e-3)


SCORING = """
import sys

sys.set_lazy_imports_filter(lambda *_: False)  # as under the Python of the installer
import cli.predict, engine.lab.lab
from engine.models.storage import load_model
from pathlib import Path

print(load_model(Path(sys.argv[1])).card.method, "torch" in sys.modules)
"""


@pytest.mark.soak
def test_scoring_loads_no_torch():
    said = subprocess.check_output([sys.executable, "-c", SCORING, resources.DEMO_MODEL], cwd=ROOT)
    assert said.split() == [b"guided-gru-ae+msep", b"False"]
