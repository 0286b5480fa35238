import numpy as np
import pytest

from device.errors import UserError
from engine.estimators.preprocessing.spectra import (
    SpectrumAligner,
    SpectrumCleaner,
    SpectrumReducer,
)

MZ = np.linspace(1000, 5000, 4001)
rng = np.random.default_rng(0)


def peaks(stretch=1.0):
    return sum(
        h * np.exp(-(((MZ - at * stretch) / 4) ** 2)) for at, h in ((1500, 5), (3000, 9), (4500, 3))
    )


def apply(step, spectra):
    return step.fit(spectra, mz=MZ).transform(spectra)


@pytest.mark.parametrize("step", [SpectrumCleaner(), SpectrumAligner(), SpectrumReducer()])
def test_everything_is_off_by_default(step):
    spectra = rng.normal(size=(3, len(MZ))).astype("f4")
    assert np.array_equal(apply(step, spectra), spectra) and np.array_equal(step.mz_, MZ)


def test_range_and_normalisation():
    step = SpectrumCleaner(mz_min=2000, mz_max=4000, normalise="tic")
    small, large = apply(step, [peaks() + 1, 7 * peaks() + 7])
    assert step.mz_[[0, -1]].tolist() == [2000, 4000] and small.mean() == pytest.approx(1)
    np.testing.assert_allclose(small, large, rtol=1e-5)
    with pytest.raises(UserError, match="No m/z value is left"):
        apply(SpectrumCleaner(mz_min=9000), [peaks()])


def test_baseline_and_noise_go_and_peaks_stay():
    assert (
        abs(
            apply(SpectrumCleaner(background=30), [peaks() + 20 * np.exp(-MZ / 2000)]) - peaks()
        ).max()
        < 0.1
    )
    smoothed = apply(SpectrumCleaner(smoothing=4), [peaks() + rng.normal(0, 0.2, len(MZ))])
    assert np.std(smoothed - peaks()) < 0.12


def test_alignment_brings_new_spectra_to_the_training_ones():
    step = SpectrumAligner(0.3).fit([peaks(s) for s in (0.999, 1, 1, 1.001)], mz=MZ)
    assert MZ[step.transform([peaks(1.002), peaks(0.998)]).argmax(1)].tolist() == [3000, 3000]


def test_bins_and_peaks():
    bins = SpectrumReducer(bin_width=1000)
    np.testing.assert_allclose(apply(bins, [MZ])[0, :2], [1499.5, 2499.5])
    assert bins.mz_[:2].tolist() == [1500, 2500]
    picker = SpectrumReducer(peaks=5)
    heights = apply(picker, peaks() + rng.normal(0, 0.05, (20, len(MZ))))
    assert picker.mz_.tolist() == [1500, 3000, 4500]
    np.testing.assert_allclose(heights.mean(0), [5, 9, 3], atol=0.1)
