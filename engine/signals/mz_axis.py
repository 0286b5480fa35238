"""A raw spectrum, and how it is brought onto a dataset's or a model's m/z values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from device.errors import UserError
from device.messages import Message

PEAK_TOLERANCE = 0.001
"""Relative width of the bins in which the peaks of different lists count as one."""
MATRIX_REGION_END = 1000
"""Below this m/z, MALDI and SELDI spectra are mostly matrix ions and detector artefacts."""
WHOLE_RANGE = (-np.inf, np.inf)
_FEWEST_PROFILE_POINTS = 30
_END_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Spectrum:
    mz: np.ndarray
    """Strictly rising."""
    intensity: np.ndarray
    is_peak_list: bool

    @property
    def may_be_peak_list(self) -> bool:
        """A few peaks can lie evenly by chance, and no profile is that short."""
        return self.is_peak_list or len(self.mz) < _FEWEST_PROFILE_POINTS


def is_uneven(mz: np.ndarray) -> bool:
    """A profile's spacing changes smoothly, or twofold by rounding; that of picked peaks jumps."""
    return len(mz) > 3 and bool(np.mean(np.abs(np.diff(np.log2(np.diff(mz)))) > 1.1) > 0.25)


def peak_bins(mz: np.ndarray) -> np.ndarray:
    """The centre of each m/z's bin. Bins lie at fixed m/z, whatever the data."""
    step = np.log1p(PEAK_TOLERANCE)
    return np.exp(np.round(np.log(np.maximum(mz, 1e-3)) / step) * step)


def nearest_places(axis: np.ndarray, mz: np.ndarray) -> np.ndarray:
    return np.searchsorted((axis[1:] + axis[:-1]) / 2, mz)


def used_range(settings: Mapping[str, Any]) -> tuple[float, float]:
    """The m/z that these settings keep."""
    low, high = settings.get("mz_min"), settings.get("mz_max")
    return float("-inf" if low is None else low), float("inf" if high is None else high)


def has_matrix_region(axis: np.ndarray) -> bool:
    """A spectrum that ends soon after that region is one of small molecules, which belong there."""
    return bool(axis[0] < MATRIX_REGION_END and axis[-1] > 5 * MATRIX_REGION_END)


def mz_name(mz: float) -> str:
    return f"{mz:.10g}"


def on_axis(
    spectrum: Spectrum,
    axis: np.ndarray,
    is_peak_list: bool,
    used: tuple[float, float] = WHOLE_RANGE,
) -> np.ndarray:
    """A profile is interpolated, and must cover the `used` m/z. A peak goes to the nearest m/z."""
    mz, intensity = spectrum.mz, spectrum.intensity
    if len(mz) == len(axis) and np.allclose(mz, axis, rtol=1e-9, atol=0):
        return intensity.astype(np.float32)
    if is_peak_list not in (spectrum.is_peak_list, spectrum.may_be_peak_list):
        if is_peak_list:
            raise UserError(Message("signals.not_a_peak_list"))
        raise UserError(Message("signals.not_a_profile"))
    if is_peak_list:
        nearest = nearest_places(axis, mz)
        near = np.abs(mz - axis[nearest]) <= PEAK_TOLERANCE * mz
        return np.bincount(nearest[near], intensity[near], len(axis)).astype(np.float32)
    low, high = np.clip(used, axis[0], axis[-1])
    slack = _END_TOLERANCE * (high - low)
    if mz[0] > low + slack or mz[-1] < high - slack:
        raise UserError(
            Message("signals.mz_not_covered", first=mz[0], last=mz[-1], low=low, high=high)
        )
    return np.interp(axis, mz, intensity).astype(np.float32)
