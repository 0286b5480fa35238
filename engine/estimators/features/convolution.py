"""The inner loops of `RandomKernels`. Signals are (samples, sensors, points), float32."""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def _filter(
    signal: np.ndarray,
    mix: np.ndarray,
    taps: np.ndarray,
    dilation: int,
    padded: np.ndarray,
    out: np.ndarray,
) -> None:
    """`padded` has three times the points, and stays zero outside its middle."""
    points = len(out)
    middle = padded[points : 2 * points]
    middle[:] = 0
    for sensor in range(len(mix)):
        weight, row = mix[sensor], signal[sensor]
        if weight != 0:
            for t in range(points):
                middle[t] += weight * row[t]
    out[:] = 0
    for tap in range(len(taps)):
        weight, shifted = taps[tap], padded[points + (tap - len(taps) // 2) * dilation :]
        for t in range(points):
            out[t] += weight * shifted[t]


@_compiled
def responses(
    signals: np.ndarray,
    mixes: np.ndarray,
    taps: np.ndarray,
    dilations: np.ndarray,
    examples: np.ndarray,
    moments: np.ndarray,
) -> np.ndarray:
    """For each kernel, its response to each of its examples at that example's moment."""
    points = signals.shape[2]
    padded, out = np.zeros(3 * points, np.float32), np.empty(points, np.float32)
    result = np.empty(examples.shape, np.float32)
    for k in range(len(mixes)):
        for j in range(examples.shape[1]):
            _filter(signals[examples[k, j]], mixes[k], taps[k], dilations[k], padded, out)
            result[k, j] = out[moments[k, j]]
    return result


@_compiled
def shares_above(
    signals: np.ndarray,
    mixes: np.ndarray,
    taps: np.ndarray,
    dilations: np.ndarray,
    skipped: np.ndarray,
    thresholds: np.ndarray,
) -> np.ndarray:
    points, (kernels, levels) = signals.shape[2], thresholds.shape
    padded, out = np.zeros(3 * points, np.float32), np.empty(points, np.float32)
    result = np.empty((len(signals), kernels * levels), np.float32)
    for sample in range(len(signals)):
        for k in range(kernels):
            _filter(signals[sample], mixes[k], taps[k], dilations[k], padded, out)
            inner = out[skipped[k] : points - skipped[k]]
            for j in range(levels):
                threshold, above = thresholds[k, j], np.int32(0)
                for t in range(len(inner)):
                    above += np.int32(inner[t] > threshold)
                result[sample, k * levels + j] = above / len(inner)
    return result
