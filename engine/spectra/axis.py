"""A raw spectrum, and how it is brought onto a dataset's or a model's m/z values."""

from dataclasses import dataclass

import numpy as np

from device.errors import UserError

PEAK_TOLERANCE = 0.001
"""Relative width of the bins in which the peaks of different lists count as one."""
MATRIX_REGION_END = 1000
"""Below this m/z, MALDI and SELDI spectra are mostly matrix ions and detector artefacts."""
_END_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Spectrum:
    mz: np.ndarray
    """Strictly rising."""
    intensity: np.ndarray
    is_peak_list: bool


def is_uneven(mz: np.ndarray) -> bool:
    """A profile's spacing changes smoothly; that of picked peaks jumps."""
    return len(mz) > 3 and bool(np.median(np.abs(np.diff(np.log(np.diff(mz))))) > 0.3)


def mz_name(mz: float) -> str:
    return f"{mz:.10g}"


def on_axis(spectrum: Spectrum, axis: np.ndarray, is_peak_list: bool) -> np.ndarray:
    """A profile is interpolated. A peak goes to the nearest m/z, if that is near enough."""
    mz, intensity = spectrum.mz, spectrum.intensity
    if len(mz) == len(axis) and np.allclose(mz, axis, rtol=1e-9, atol=0):
        return intensity.astype(np.float32)
    if spectrum.is_peak_list != is_peak_list:
        kinds = ("a profile spectrum", "a list of peaks")
        raise UserError(
            f"It is {kinds[spectrum.is_peak_list]}, where {kinds[is_peak_list]} is needed."
        )
    if is_peak_list:
        nearest = np.searchsorted((axis[1:] + axis[:-1]) / 2, mz)
        near = np.abs(mz - axis[nearest]) <= PEAK_TOLERANCE * mz
        return np.bincount(nearest[near], intensity[near], len(axis)).astype(np.float32)
    slack = _END_TOLERANCE * (axis[-1] - axis[0])
    if mz[0] > axis[0] + slack or mz[-1] < axis[-1] - slack:
        raise UserError(
            f"It covers m/z {mz[0]:z.0f} to {mz[-1]:z.0f}, where {axis[0]:z.0f} to "
            f"{axis[-1]:z.0f} is "
            "needed."
        )
    return np.interp(axis, mz, intensity).astype(np.float32)
