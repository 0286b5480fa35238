"""Min-max downsampling of a recording for the screen, which keeps every peak and every gap."""

import math
from dataclasses import dataclass

import numpy as np

from device.recording import Recording

_BUCKETS = 750


@dataclass(frozen=True, eq=False)
class Downsampled:
    recording: Recording
    x: np.ndarray
    y: np.ndarray
    """(points, sensors). NaN breaks a line."""
    span: tuple[float, float]


def times_of(recording: Recording) -> np.ndarray:
    return np.arange(float(len(recording.values))) if recording.time is None else recording.time


def _extremes(time: np.ndarray, values: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.diff(time // width, prepend=-np.inf))
    extremes = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)], 1)
    return np.repeat(time[starts], 2), extremes.reshape(-1, values.shape[1])


class Downsampler:
    """Downsamples a recording. Of one that grows, it reads only the new rows each time."""

    def __init__(self) -> None:
        self._of: object = None
        self._rows = 0
        self._points: tuple[np.ndarray, np.ndarray] = np.empty(0), np.empty(0)

    def downsample(
        self, recording: Recording, span: tuple[float, float] | None = None, growing: object = None
    ) -> Downsampled:
        """`growing` is the same object for as long as the recording is the same one."""
        time, values, period = times_of(recording), recording.values, recording.period
        span = span or ((time[0], time[-1]) if len(time) > 1 else (0, 1))
        # A power of two, so that a span that creeps leaves the buckets as they are.
        width = 2.0 ** round(math.log2((span[1] - span[0]) / _BUCKETS))
        if len(time) > 2 * _BUCKETS and width > period:
            if growing is None or self._of != (growing, width):
                self._of, self._rows, self._points = (growing, width), 0, (time[:0], values[:0])
            new = _extremes(time[self._rows :], values[self._rows :], width)
            x, y = (np.concatenate(parts) for parts in zip(self._points, new, strict=True))
            # The last bucket may not be full yet.
            self._points, self._rows = (x[:-2], y[:-2]), int(np.searchsorted(time, x[-1]))
            time, values, period = x, y, width
        gaps = np.flatnonzero(np.diff(time) > 1.9 * period) + 1
        if len(gaps):
            time, values = np.insert(time, gaps, time[gaps]), np.insert(values, gaps, np.nan, 0)
        return Downsampled(recording, time, values, span)
