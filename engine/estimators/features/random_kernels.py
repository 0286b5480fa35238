"""Random convolution features, after MiniRocket (Dempster et al., KDD 2021).

A kernel mixes a few sensors, filters the mix, and counts how often that passes four thresholds.
Unlike MiniRocket's, the mix has signs, so that it sees one sensor against another.
"""

__lazy_modules__ = ["engine.estimators.features.convolution"]

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from device.messages import Message
from engine.estimators.base import Transformer, as_signals
from engine.estimators.features.convolution import responses, shares_above
from engine.estimators.numerics import resampled

VIEWS = ("shapes", "patterns", "log levels", "contrasts", "slopes")
_POINTS, _KERNELS, _TAPS, _THRESHOLDS = 160, 600, 9, 4
_MOST_MIXED = 9
_WHITENING_FLOOR = 0.02
_FAINT = 0.1
"""Of the usual response. Below it a pattern is mostly noise, and fades."""


class RandomKernels(Transformer):
    """Extracts 2,400 features by random convolution kernels.

    (samples, 1 + steps, sensors), clean air first -> (samples, 2400).

    view : "shapes" filters the change from clean air. The others leave the mix unfiltered, and
        take the change of the logarithm: as it is, decorrelated across sensors, as slopes, or as
        the pattern across sensors at each moment, which is much the same at any concentration.
    """

    def __init__(self, view: str = "shapes", random_state: int = 0) -> None:
        self.view = view
        self.random_state = random_state

    def _log_change(self, signals: np.ndarray) -> np.ndarray:
        sample, level = resampled(signals[:, 1:], _POINTS), signals[:, :1]
        return np.arcsinh(sample / self.knee_) - np.arcsinh(level / self.knee_)

    def _viewed(self, signals: np.ndarray) -> np.ndarray:
        if self.view == "shapes":
            return resampled(signals[:, 1:], _POINTS) - signals[:, :1]
        change = self._log_change(signals)
        if self.view == "patterns":
            change /= self.usual_
            return change / (np.sqrt((change**2).mean(2, keepdims=True)) + _FAINT)
        return np.diff(change, axis=1) if self.view == "slopes" else change

    def _prepared(self, signals: np.ndarray) -> np.ndarray:
        scaled = (self._viewed(signals) - self.centre_) @ self.scaling_
        return np.ascontiguousarray(scaled.transpose(0, 2, 1), np.float32)

    def _fit_scaling(self, signals: np.ndarray) -> None:
        self.knee_ = 0.1 * np.abs(signals).mean((0, 1)) + np.float32(1e-12)
        if self.view == "patterns":
            self.usual_ = self._log_change(signals).std((0, 1)) + np.float32(1e-6)
        points = self._viewed(signals).reshape(-1, signals.shape[2]).astype(float)
        self.centre_, spread = points.mean(0).astype(np.float32), points.std(0)
        scaling = np.diag(np.divide(1, spread, out=0 * spread, where=spread > 0))
        if self.view == "contrasts":
            scaled = (points - self.centre_) @ scaling
            spectrum, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
            scaling = scaling @ (axes / np.sqrt(spectrum + _WHITENING_FLOOR)) @ axes.T
        self.scaling_ = scaling.astype(np.float32)

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        signals, rng = (
            as_signals(X),
            np.random.default_rng([self.random_state, VIEWS.index(self.view)]),
        )
        self._fit_scaling(signals)
        sensors, filtered = signals.shape[2], self.view == "shapes"
        mixed = 2 ** rng.uniform(0, np.log2(min(sensors, _MOST_MIXED) + 1), (_KERNELS, 1))
        chosen = rng.random((_KERNELS, sensors)).argsort(1) < mixed.astype(int)
        self.mixes_ = (chosen * rng.choice([-1, 1], chosen.shape)).astype(np.float32)
        taps = np.where(rng.random((_KERNELS, _TAPS)).argsort(1) < 3, 2, -1)
        self.taps_ = (taps if filtered else np.ones((_KERNELS, 1))).astype(np.float32)
        widest = np.log2((_POINTS - 1) / (_TAPS - 1))
        self.dilations_ = (2 ** rng.uniform(0, widest, _KERNELS)).astype(np.int64)
        # Half of the filters skip the ends, where they would run off the recording.
        self.skipped_ = (
            self.dilations_ * (self.taps_.shape[1] // 2) * rng.integers(2, size=_KERNELS)
        )
        # A threshold is the response of a random training sample at a random moment.
        prepared = self._prepared(signals)
        examples = rng.integers(len(signals), size=(_KERNELS, _THRESHOLDS))
        moments = rng.integers(self.skipped_, prepared.shape[2] - self.skipped_, examples.T.shape).T
        self.thresholds_ = responses(
            prepared, self.mixes_, self.taps_, self.dilations_, examples, moments
        )
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        prepared = self._prepared(as_signals(X))
        self._check_bounds(*prepared.shape[1:])
        return shares_above(
            prepared, self.mixes_, self.taps_, self.dilations_, self.skipped_, self.thresholds_
        )

    def _check_bounds(self, sensors: int, points: int) -> None:
        """Compiled code checks no index, and a model's file may come from anywhere."""
        count, reach = len(self.mixes_), self.dilations_ * (self.taps_.shape[1] // 2)
        if not (
            self.mixes_.shape == (count, sensors)
            and {len(a) for a in (self.taps_, self.dilations_, self.skipped_, self.thresholds_)}
            == {count}
            and self.taps_.shape[1] in (1, _TAPS)
            and ((self.dilations_ > 0) & (self.dilations_ < points) & (reach < points)).all()
            and ((self.skipped_ >= 0) & (2 * self.skipped_ < points)).all()
        ):
            raise ValueError(Message("estimators.unsound_kernels"))
