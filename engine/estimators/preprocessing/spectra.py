"""Optional preprocessing of spectra. At their defaults these steps change nothing, as in the paper.

Each is fitted with `mz`, the m/z of its input's columns, and keeps that of its output as `mz_`.
"""

__lazy_modules__ = ["pybaselines", "scipy.signal"]

import warnings
from typing import Any, Self

import numpy as np
from pybaselines import Baseline
from scipy.signal import find_peaks, savgol_filter

from device.errors import UserError
from device.messages import Message
from engine.estimators.base import Imputer, Transformer, features_of, validated
from engine.signals.mz_axis import used_range

_SHIFTS = 41
_NORMAL_MAD_OF_DIFFERENCES = 0.954


class MeanImputer(Imputer):
    """Fills each empty cell with its column's training mean."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X = validated(self, X, fitting=True, dtype="numeric")
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            self.mean_ = np.nan_to_num(np.nanmean(X, axis=0)).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = validated(self, X)
        return np.where(empty, self.mean_, values) if (empty := np.isnan(values)).any() else values


class _SpectrumTransformer(Transformer):
    """A step that knows the m/z of its columns."""

    def fit(self, X: np.ndarray, y: Any = None, mz: np.ndarray | None = None) -> Self:
        """Without `mz`, the columns count as m/z 1, 2, 3..."""
        values = features_of(self, X, fitting=True)
        self.mz_ = self._learn(values, np.arange(1.0, values.shape[1] + 1) if mz is None else mz)
        if not len(self.mz_):
            raise UserError(Message("estimators.no_mz_left"))
        return self

    def _learn(self, values: np.ndarray, mz: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class SpectrumCleaner(_SpectrumTransformer):
    """Crops, smooths, baseline-corrects and normalises each spectrum, in this order.

    smoothing : half-width in points of a quadratic Savitzky-Golay filter.
    background : half-width in points of SNIP baseline removal (Ryan et al., 1988).
    normalise : "tic" scales each spectrum to a mean absolute intensity of 1.
    """

    def __init__(
        self,
        mz_min: float | None = None,
        mz_max: float | None = None,
        smoothing: int | None = None,
        background: int | None = None,
        normalise: str | None = None,
    ) -> None:
        self.mz_min = mz_min
        self.mz_max = mz_max
        self.smoothing = smoothing
        self.background = background
        self.normalise = normalise

    def _learn(self, values: np.ndarray, mz: np.ndarray) -> np.ndarray:
        low, high = used_range(self.get_params())
        self.span_ = np.array([np.searchsorted(mz, low), np.searchsorted(mz, high, "right")])
        kept = mz[slice(*self.span_)]
        if 0 < len(kept) <= 2 * max(self.smoothing or 0, self.background or 0):
            raise UserError(Message("estimators.window_too_wide", points=len(kept) // 2))
        return kept

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = features_of(self, X)[:, slice(*self.span_)]
        if self.smoothing:
            values = savgol_filter(values, 2 * self.smoothing + 1, 2)
        if self.background:
            snip = Baseline(self.mz_, assume_sorted=True).snip
            values = np.array(
                [row - snip(row, self.background, decreasing=True)[0] for row in values], "f4"
            )
        if self.normalise:
            current = np.abs(values).mean(1, keepdims=True)
            values = values / np.where(current > 0, current, 1)
        return values


class SpectrumAligner(_SpectrumTransformer):
    """Stretches each m/z axis, by up to `align` percent, to fit the training spectra's mean."""

    def __init__(self, align: float | None = None) -> None:
        self.align = align

    def _learn(self, values: np.ndarray, mz: np.ndarray) -> np.ndarray:
        self.mz_ = mz
        if self.align:
            # The first mean is blurred by the very shifts that are to go; the second is sharp.
            self.reference_ = values.mean(0)
            self.reference_ = self.transform(values).mean(0)
        return mz

    def transform(self, X: np.ndarray) -> np.ndarray:
        values, mz = features_of(self, X), self.mz_
        if not self.align:
            return values
        factors = 1 + np.linspace(-1, 1, _SHIFTS) * self.align / 100
        factors = factors[np.argsort(np.abs(factors - 1), kind="stable")]  # a tie moves least
        stretched = np.array([np.interp(mz / factor, mz, self.reference_) for factor in factors])
        stretched -= stretched.mean(1, keepdims=True)
        stretched /= np.linalg.norm(stretched, axis=1, keepdims=True) + 1e-30
        best = factors[(values @ stretched.T).argmax(1)]
        return np.array(
            [np.interp(mz * f, mz, row) for f, row in zip(best, values, strict=True)], "f4"
        )


class SpectrumReducer(_SpectrumTransformer):
    """Reduces a spectrum to the mean in each bin of `bin_width` Da, or to the heights of peaks.

    peaks : how many times a spectrum's noise a peak of the training spectra's mean must stand out.
    """

    def __init__(self, bin_width: float | None = None, peaks: float | None = None) -> None:
        self.bin_width = bin_width
        self.peaks = peaks

    def _learn(self, values: np.ndarray, mz: np.ndarray) -> np.ndarray:
        if self.bin_width and self.peaks:
            raise UserError(Message("estimators.bins_and_peaks"))
        if self.bin_width:
            bins, self.starts_ = np.unique(mz // self.bin_width, return_index=True)
            return (bins + 0.5) * self.bin_width
        if self.peaks:
            steps = np.abs(np.diff(values))
            noise = np.median(steps[steps > 0] if steps.any() else 0) / _NORMAL_MAD_OF_DIFFERENCES
            apexes, shapes = find_peaks(values.mean(0), prominence=self.peaks * noise, width=0)
            self.spans_ = np.column_stack(
                [np.floor(shapes["left_ips"]), np.ceil(shapes["right_ips"]) + 1]
            ).astype(int)
            return mz[apexes]
        return mz

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = features_of(self, X)
        if self.bin_width:
            widths = np.diff(self.starts_, append=values.shape[1]).astype(np.float32)
            return np.add.reduceat(values, self.starts_, axis=1) / widths
        if self.peaks:
            return np.column_stack([values[:, start:stop].max(1) for start, stop in self.spans_])
        return values
