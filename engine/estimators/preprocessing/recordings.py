"""The preprocessing of recordings (Lu et al., section 2.2), one transformer per step."""

from typing import Any, Self

import numpy as np
import pywt
from sklearn.utils import Tags

from device.errors import UserError
from device.messages import Message
from engine.estimators.base import Imputer, Transformer, as_signals, validated
from engine.estimators.numerics import resampled

_NORMAL_MAD = 0.6745


class _Stateless(Transformer):
    """A step that learns nothing: each sample's output depends on that sample alone."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class BaselineCorrection(_Stateless):
    """Corrects each sensor by its clean-air level.

    (samples, 1 + steps, sensors), that level first -> (samples, steps, sensors).

    baseline : "difference" (x - b), "ratio" (x / b) or "fractional" ((x - b) / b). The last two
        blow up on a sensor that rests near zero.
    """

    def __init__(self, baseline: str = "difference") -> None:
        self.baseline = baseline

    def transform(self, X: np.ndarray) -> np.ndarray:
        signals = as_signals(X)
        level, sample = signals[:, :1], signals[:, 1:]
        if self.baseline == "difference":
            return sample - level
        if not level.all():
            raise UserError(Message("estimators.zero_baseline"))
        return {"ratio": sample, "fractional": sample - level}[self.baseline] / level


class WaveletFilter(_Stateless):
    """Soft universal thresholding of the detail coefficients (Donoho and Johnstone, 1994).

    The noise level is estimated for each sensor of each sample, from its finest details.
    `wavelet=None` passes the signal through.
    """

    def __init__(self, wavelet: str | None = "db4", wavelet_levels: int = 4) -> None:
        self.wavelet = wavelet
        self.wavelet_levels = wavelet_levels

    def transform(self, X: np.ndarray) -> np.ndarray:
        signals = as_signals(X)
        steps = signals.shape[1]
        levels = min(self.wavelet_levels, pywt.dwt_max_level(steps, self.wavelet or "haar"))
        if self.wavelet is None or levels == 0:
            return signals
        by_sensor = np.ascontiguousarray(signals.transpose(0, 2, 1))
        smooth, *details = pywt.wavedec(by_sensor, self.wavelet, level=levels)
        noise = np.median(np.abs(details[-1]), axis=-1, keepdims=True) / _NORMAL_MAD
        threshold = noise * float(np.sqrt(2 * np.log(steps)))
        shrunk = [detail - np.clip(detail, -threshold, threshold) for detail in details]
        return pywt.waverec([smooth, *shrunk], self.wavelet)[..., :steps].transpose(0, 2, 1)


class Downsampler(_Stateless):
    """Averages a signal of more than `points` steps down to that many."""

    def __init__(self, points: int = 675) -> None:
        self.points = points

    def transform(self, X: np.ndarray) -> np.ndarray:
        signals = as_signals(X)
        return signals if signals.shape[1] <= self.points else resampled(signals, self.points)


class Standardiser(Imputer):
    """Scales each sensor, or each column of a table, to zero mean and unit variance.

    A table's empty cell takes the training mean.
    """

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        values = validated(self, X, fitting=True, dtype="numeric")
        columns = values.reshape(-1, values.shape[-1]).astype(float)
        present = ~np.isnan(columns)
        counts = np.maximum(present.sum(0), 1)
        self.mean_ = columns.sum(0, where=present) / counts
        spread = np.sqrt(((columns - self.mean_) ** 2).sum(0, where=present) / counts)
        self.scale_ = np.where(spread > 1e-9 * np.abs(self.mean_), spread, np.inf)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = validated(self, X, dtype="numeric")
        scaled = ((values - self.mean_) / self.scale_).astype(np.float32, order="C")
        scaled[np.isnan(scaled)] = 0
        return scaled
