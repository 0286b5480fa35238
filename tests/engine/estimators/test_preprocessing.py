import numpy as np
import pytest
from sklearn import decomposition
from sklearn.preprocessing import StandardScaler

from device.errors import UserError
from device.profile import Sensor
from device.recording import Recording
from engine.estimators.features.pca import PCA, KernelPCA
from engine.estimators.preprocessing.recordings import (
    BaselineCorrection,
    Downsampler,
    Standardiser,
    WaveletFilter,
)
from engine.signals.grid import Grid, on_grid

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("mode", "expected"), [("difference", [1, 4]), ("ratio", [1.5, 3]), ("fractional", [0.5, 2])]
)
def test_baseline_correction(mode, expected):
    assert BaselineCorrection(mode).transform([[[2], [3], [6]]]).ravel().tolist() == expected


def test_a_ratio_to_a_zero_baseline_is_refused():
    with pytest.raises(UserError, match="baseline=difference"):
        BaselineCorrection("ratio").transform([[[0], [1]]])


def test_the_wavelet_filter_removes_noise_from_each_sample_by_itself():
    clean = np.tile(1 - np.exp(-np.linspace(0, 5, 675))[:, None], (3, 1, 2))
    noisy = clean + rng.normal(0, 0.05, clean.shape)
    filtered = WaveletFilter().transform(noisy)
    assert np.std(filtered - clean) < 0.05 / 3
    assert np.array_equal(WaveletFilter().transform(noisy[:1]), filtered[:1])
    assert not WaveletFilter().transform(np.zeros((1, 100, 1))).any()


def test_shortening_averages():
    assert Downsampler(2).transform(np.arange(6.0).reshape(1, 6, 1)).ravel().tolist() == [1, 4]


def test_scaling_is_per_sensor_and_from_the_training_samples():
    train, test = rng.normal([1, 50], [1, 9], (4, 30, 2)), rng.normal(size=(2, 30, 2))
    expected = StandardScaler().fit(train.reshape(-1, 2)).transform(test.reshape(-1, 2))
    np.testing.assert_allclose(
        Standardiser().fit(train).transform(test).reshape(-1, 2), expected, 1e-5
    )


def test_scaling_fills_empty_cells_and_silences_constant_columns():
    scaler = Standardiser().fit([[1, 7], [3, 7], [np.nan, 7]])
    assert scaler.transform([[np.nan, 9], [4, 7]]).tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize("shape", [(20, 50), (50, 8)])
def test_components_agree_with_scikit_learn(shape):
    train, test = (rng.normal(size=shape).astype("f4").astype(float) for _ in range(2))
    for ours, theirs in (
        (PCA(5), decomposition.PCA(5, svd_solver="full")),
        (KernelPCA(5), decomposition.KernelPCA(5, kernel="rbf")),
    ):
        a, b = ours.fit(train).transform(test), theirs.fit(train).transform(test)
        np.testing.assert_allclose(a * np.sign((a * b).sum(0)), b, atol=1e-7)
    assert PCA(140).fit_transform(train).shape[1] == min(shape[0] - 1, shape[1])


def test_the_grid_goes_by_time_and_by_sensor_name_with_clean_air_first():
    time = np.array([0, 1, 2, 3, 4, 4.5, 6, 7, 8, 9])
    values = np.column_stack([time, [9, 9, 1, 3, 5, 5, 5, 5, 5, 0]])
    phase = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 2])
    recording = Recording((Sensor("b"), Sensor("A")), values, time, phase)
    gridded = on_grid(recording, Grid(("a", "b"), 4, 4.0, 4, 4))
    assert gridded.T.tolist() == [[2, 5, 5, 5, 5], [2.5, 4, 5, 6, 7]]
