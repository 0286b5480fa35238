"""The rows that prepare each kind of data for a method."""

from dataclasses import dataclass

import pywt

from engine.datasets.dataset import Kind
from engine.methods.row import Row, Step, When
from engine.methods.settings import Setting


@dataclass(frozen=True, kw_only=True)
class SpectraSetting(Setting):
    """A step of the preprocessing of spectra, which is off unless it is set."""

    optional: bool = True
    usual: str
    """What the form proposes."""
    profiles_only: bool = False


SPECTRA_SETTINGS = (
    SpectraSetting("mz_min", (0.0, 1e7), usual="1000"),
    SpectraSetting("mz_max", (0.0, 1e7), usual="20000"),
    SpectraSetting("smoothing", (2, 500), usual="4", profiles_only=True),
    SpectraSetting("background", (1, 2000), usual="100", profiles_only=True),
    SpectraSetting("normalise", ["tic"], usual="tic"),
    SpectraSetting("align", (0.001, 5.0), usual="0.2", profiles_only=True),
    SpectraSetting("bin_width", (1e-4, 1e4), usual="5"),
    SpectraSetting("peaks", (0.1, 1e4), usual="3", profiles_only=True),
)
# The universal threshold takes noise to be alike on every level, as only orthogonal ones leave it.
_ORTHOGONAL = [name for family in ("db", "sym", "coif") for name in pywt.wavelist(family)]
_WAVELETS = list(dict.fromkeys(["db4", "haar", "sym8", "coif3", *_ORTHOGONAL]))
_STANDARDISER = Step("Standardise", "preprocessing.recordings:Standardiser")

_RECORDINGS = Row(
    "recordings",
    (
        Step("BaselineCorrection", "preprocessing.recordings:BaselineCorrection"),
        Step("WaveletFilter", "preprocessing.recordings:WaveletFilter"),
        Step("Shorten", "preprocessing.recordings:Downsampler"),
        _STANDARDISER,
    ),
    settings=(
        Setting("baseline", ["difference", "ratio", "fractional"]),
        Setting("wavelet", _WAVELETS, optional=True),
        Setting("wavelet_levels", (1, 10), applies=lambda used: bool(used["wavelet"])),
        Setting("points", (2, 10_000)),
    ),
    sentences=(
        "baseline_{baseline}",
        When("wavelet", "wavelet"),
        When("downsampled", "downsampled"),
        "sensors_standardised",
    ),
)
_IMPUTATION = Row(
    "imputation", (Step("FillEmpty", "preprocessing.spectra:MeanImputer"),), sentences=()
)
_SPECTRA = Row(
    "spectra",
    (
        Step("Cleaning", "preprocessing.spectra:SpectrumCleaner"),
        Step("Alignment", "preprocessing.spectra:SpectrumAligner"),
        Step("Reduction", "preprocessing.spectra:SpectrumReducer"),
    ),
    settings=SPECTRA_SETTINGS,
    sentences=(
        *(When(setting.name, setting.name) for setting in SPECTRA_SETTINGS),
        When("unprocessed", "unprocessed"),
    ),
)
_STANDARDISATION = Row("standardisation", (_STANDARDISER,))

UNSCALED = {Kind.SPECTRA: (_IMPUTATION, _SPECTRA), Kind.TABLE: (_IMPUTATION,)}
STANDARDISED_RECORDINGS = {Kind.RECORDINGS: (_RECORDINGS,)}
STANDARDISED: dict[Kind, tuple[Row, ...]] = {
    **STANDARDISED_RECORDINGS,
    Kind.SPECTRA: (*UNSCALED[Kind.SPECTRA], _STANDARDISATION),
    Kind.TABLE: (_STANDARDISATION,),
}
UNTOUCHED_RECORDINGS: dict[Kind, tuple[Row, ...]] = {Kind.RECORDINGS: ()}
"""For steps that need the clean-air level."""
