"""Many spectra -> one dataset on a common m/z axis."""

from collections.abc import Sequence

import numpy as np

from device.errors import UserError
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.spectra.axis import PEAK_TOLERANCE, Spectrum, mz_name, on_axis
from engine.words import listed

MAX_POINTS = 2_000_000
_LEAST_COVERAGE = 0.8


def gather_spectra(samples: Sequence[Sample], spectra: Sequence[Spectrum]) -> Dataset:
    named = {sample.name: spectrum for sample, spectrum in zip(samples, spectra, strict=True)}
    if longest := [name for name, spectrum in named.items() if len(spectrum.mz) > MAX_POINTS]:
        raise UserError(
            f"More than {MAX_POINTS:,} points are in {listed(longest)}. Bin them first."
        )
    left_out: list[str] = []
    peak_lists = [name for name, spectrum in named.items() if spectrum.is_peak_list]
    first, notes = spectra[0], []
    if all(np.array_equal(spectrum.mz, first.mz) for spectrum in spectra):
        axis = first.mz
    elif len(peak_lists) == len(spectra):
        axis = _bins(spectra)
        notes.append(
            f"The files are lists of peaks, gathered in {len(axis):,} bins {PEAK_TOLERANCE:.1%} "
            "wide."
        )
    elif peak_lists:
        raise UserError(
            f"Profile spectra are mixed with lists of peaks: {listed(peak_lists)}. Export all "
            "alike."
        )
    else:
        axis, left_out = _overlap(named)
        notes.append(
            f"The m/z grids differ: all are interpolated to {len(axis):,} points from "
            f"{axis[0]:.1f} to {axis[-1]:.1f}."
        )
    if flat := [name for name, spectrum in named.items() if np.ptp(spectrum.intensity) == 0]:
        notes.append(f"Kept, though a model would refuse them as flat: {listed(flat)}.")
    kept = tuple(sample for sample in samples if sample.name not in left_out)
    return Dataset(
        Kind.SPECTRA,
        np.stack([on_axis(named[sample.name], axis, bool(peak_lists)) for sample in kept]),
        tuple(map(mz_name, axis)),
        kept,
        peak_lists=bool(peak_lists),
        notes=tuple(notes),
        left_out=tuple((name, "as they cover too little of the m/z range") for name in left_out),
    )


def _bins(spectra: Sequence[Spectrum]) -> np.ndarray:
    """The centres of those bins that hold a peak. They lie at fixed m/z, whatever the data."""
    mz = np.concatenate([spectrum.mz for spectrum in spectra])
    step = np.log1p(PEAK_TOLERANCE)
    return np.exp(np.unique(np.round(np.log(mz[mz > 0]) / step)) * step)


def _overlap(named: dict[str, Spectrum]) -> tuple[np.ndarray, list[str]]:
    """The range that all share, at a typical spectrum's points; and those too short to count."""
    ends = np.array([spectrum.mz[[0, -1]] for spectrum in named.values()])
    low, high = np.median(ends, axis=0)
    whole = np.diff(ends.clip(low, high))[:, 0] >= _LEAST_COVERAGE * (high - low)
    if whole.mean() <= 0.5:
        ranges = (f"{name} ({a:.0f} to {b:.0f})" for name, (a, b) in zip(named, ends, strict=True))
        raise UserError(f"The spectra share too little of an m/z range: {listed(ranges, 4)}.")
    grids = [spectrum.mz for spectrum, kept in zip(named.values(), whole, strict=True) if kept]
    typical = sorted(grids, key=len)[len(grids) // 2]
    axis = typical[(typical >= ends[whole, 0].max()) & (typical <= ends[whole, 1].min())]
    if len(axis) < 2:
        raise UserError("The spectra share fewer than two m/z points.")
    return axis, [name for name, kept in zip(named, whole, strict=True) if not kept]
