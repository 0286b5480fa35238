"""One figure for each sensor in each stretch of a recording, such as its level or its roughness."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from engine.estimators.base import Transformer, as_signals
from engine.estimators.numerics import resampled

VIEWS = (
    "change", "log_change", "pattern", "white_change", "level", "white_level", "roughness", "slope",
)  # fmt: skip
_WHITENING_FLOOR = 0.01
_FAINT = 0.1
"""Of the usual response. Below it a pattern is mostly noise, and fades."""
_CLIP = 6
_TINY = np.float32(1e-12)


def _reciprocal(spread: np.ndarray, size: np.ndarray | float = 0) -> np.ndarray:
    """0 for what does not vary, beyond rounding."""
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6 * size + _TINY)


class StretchFeatures(Transformer):
    """(samples, 1 + steps, sensors), clean air first -> z-scores (samples, stretches, sensors)

    view : the "change" from clean air; the "level" of the logarithm, and its "log_change"; that
        change as a "pattern" across sensors, which is much the same at any concentration; either
        made "white" across sensors; the logarithm of the "roughness" from step to step; or the
        "slope" within the stretch.
    """

    def __init__(self, view: str = "level", stretches: int = 2) -> None:
        self.view = view
        self.stretches = stretches

    def _measured(self, signals: np.ndarray) -> np.ndarray:
        if self.view == "roughness":
            return resampled(np.abs(np.diff(signals, axis=1)), self.stretches)
        halves = resampled(signals[:, 1:], 2 * self.stretches)
        if self.view == "change":
            return resampled(halves, self.stretches) - signals[:, :1]
        # arcsinh is the logarithm for a metal oxide, but is finite for a cell that rests at zero.
        halves = np.arcsinh(halves / self.knee_)
        if self.view == "slope":
            return halves[:, 1::2] - halves[:, ::2]
        level = resampled(halves, self.stretches)
        return level if "level" in self.view else level - np.arcsinh(signals[:, :1] / self.knee_)

    def _compressed(self, figures: np.ndarray) -> np.ndarray:
        if self.view == "roughness":
            return np.log(figures / self.usual_ + 0.01)
        if self.view == "pattern":
            figures = figures / self.usual_
            return figures / (np.sqrt((figures**2).mean(2, keepdims=True)) + _FAINT)
        return np.arcsinh(figures / self.usual_) if self.view == "slope" else figures

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        signals = as_signals(X)
        self.knee_ = 0.1 * np.abs(signals).mean((0, 1)) + _TINY
        figures = self._measured(signals)
        self.usual_ = np.abs(figures).mean((0, 1)) + _TINY
        points = self._compressed(figures).reshape(-1, signals.shape[2]).astype(float)
        self.centre_ = points.mean(0)
        alive = np.ptp(signals, (0, 1)) > 0
        self.scaling_ = np.diag(alive * _reciprocal(points.std(0), np.abs(self.centre_)))
        if self.view.startswith("white"):
            scaled = (points - self.centre_) @ self.scaling_
            spectrum, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
            whitening = axes / np.sqrt(spectrum + _WHITENING_FLOOR) @ axes.T
            self.scaling_ = self.scaling_ @ whitening * _reciprocal((scaled @ whitening).std(0), 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        scaled = (self._compressed(self._measured(as_signals(X))) - self.centre_) @ self.scaling_
        return scaled.clip(-_CLIP, _CLIP).astype(np.float32)
