"""Puts spectra on a common m/z axis, as one dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.datasets.io.scan import Polarity, Scan
from engine.signals.mz_axis import PEAK_TOLERANCE, mz_name, nearest_places, on_axis, peak_bins

MAX_POINTS = 2_000_000
_LEAST_COVERAGE = 0.8


def gather_spectra(samples: Sequence[Sample], spectra: Sequence[Scan]) -> Dataset:
    named = {sample.name: spectrum for sample, spectrum in zip(samples, spectra, strict=True)}
    if longest := [name for name, spectrum in named.items() if len(spectrum.mz) > MAX_POINTS]:
        raise UserError(Message("datasets.too_many_points", most=MAX_POINTS, names=listed(longest)))
    samples = [replace(s, polarity=str(named[s.name].polarity or "")) for s in samples]
    check_polarity(samples)
    left_out: list[str] = []
    first, notes = spectra[0], []
    peak_lists = any(spectrum.is_peak_list for spectrum in spectra)
    if all(np.array_equal(spectrum.mz, first.mz) for spectrum in spectra):
        axis = first.mz
    elif peak_lists:
        if profiles := [name for name, spectrum in named.items() if not spectrum.may_be_peak_list]:
            some, lists = listed(profiles, 3), listed((n for n in named if n not in profiles), 3)
            raise UserError(Message("datasets.profiles_and_peaks", profiles=some, lists=lists))
        axis = np.unique(peak_bins(np.concatenate([spectrum.mz for spectrum in spectra])))
        notes.append(Message("datasets.note.peak_bins", count=len(axis), width=PEAK_TOLERANCE))
    else:
        axis, left_out = _overlap(named)
        notes.append(
            Message("datasets.note.common_axis", count=len(axis), low=axis[0], high=axis[-1])
        )
    if flat := [name for name, spectrum in named.items() if np.ptp(spectrum.intensity) == 0]:
        notes.append(Message("datasets.note.flat_spectra", names=listed(flat)))
    # As a model stores it, so that it knows these spectra again by their checksums.
    axis = np.array(columns := tuple(map(mz_name, axis)), float)
    kept = tuple(sample for sample in samples if sample.name not in left_out)
    return Dataset(
        Kind.SPECTRA,
        np.stack([on_axis(named[sample.name], axis, peak_lists) for sample in kept]),
        columns,
        kept,
        peak_lists=peak_lists,
        notes=tuple(notes),
        left_out=tuple((name, Message("datasets.left_out.short_range")) for name in left_out),
    )


def check_polarity(samples: Sequence[Sample]) -> None:
    names = {p.value: listed((s.name for s in samples if s.polarity == p), 3) for p in Polarity}
    if all(names.values()):
        raise UserError(Message("datasets.polarities_differ", **names))


def _with_gaps_filled(axis: np.ndarray, grids: list[np.ndarray]) -> np.ndarray:
    """The axis with other grids' points added, where an export dropped empty stretches."""
    for mz in grids:
        steps = np.diff(mz)
        own_step = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
        nearest = axis[nearest_places(axis, mz)]
        if (unseen := np.abs(mz - nearest) > 2 * own_step).any() and len(axis) < MAX_POINTS:
            axis = np.union1d(axis, mz[unseen])
    return axis


def _overlap(named: dict[str, Scan]) -> tuple[np.ndarray, list[str]]:
    """The range that all share, at a typical spectrum's points; and those too short to count."""
    ends = np.array([spectrum.mz[[0, -1]] for spectrum in named.values()])
    low, high = np.median(ends, axis=0)
    whole = np.diff(ends.clip(low, high))[:, 0] >= _LEAST_COVERAGE * (high - low)
    if whole.mean() <= 0.5:
        ranges = (
            Message("datasets.mz_range", name=name, low=a, high=b)
            for name, (a, b) in zip(named, ends, strict=True)
        )
        raise UserError(Message("datasets.ranges_differ", ranges=listed(ranges, 4)))
    grids = [spectrum.mz for spectrum, kept in zip(named.values(), whole, strict=True) if kept]
    typical = _with_gaps_filled(sorted(grids, key=len)[len(grids) // 2], grids)
    axis = typical[(typical >= ends[whole, 0].max()) & (typical <= ends[whole, 1].min())]
    if len(axis) < 2:
        raise UserError(Message("datasets.no_common_points"))
    return axis, [name for name, kept in zip(named, whole, strict=True) if not kept]
