"""The range of responses that a model was trained on. Far outside it, its answer means nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from device.messages import Message, listed

_PARTS = 3
_SLACK = 1.0
"""In widths of the training range, on either side of it."""
_LEAST_STRENGTH = 0.25
"""As a share of the weakest training breath."""
_FAINT = 0.25


def mean_changes(values: np.ndarray) -> np.ndarray:
    """Recordings on a grid -> (samples, parts, sensors): the mean change in each third."""
    parts = np.array_split(values[:, 1:], min(_PARTS, values.shape[1] - 1), axis=1)
    return np.stack([part.mean(1, dtype=float) for part in parts], 1) - values[:, :1]


def _features(changes: np.ndarray, typical: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's strength; and its changes and their pattern, in typical responses."""
    scaled = changes / typical
    strength = np.sqrt(np.median((scaled**2).mean(1), axis=1))
    pattern = scaled.mean(1) / np.maximum(np.sqrt((scaled**2).mean((1, 2))), 1e-12)[:, None]
    return strength, np.concatenate([scaled, pattern[:, None]], 1)


@dataclass(frozen=True)
class ResponseRange:
    """The least and greatest responses in training, and no single sample. Sensors come last."""

    typical: list[float]
    weakest: float
    lows: list[list[float]]
    highs: list[list[float]]

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        changes = mean_changes(values)
        typical = np.maximum(np.sqrt((changes**2).mean((0, 1))), 1e-12)
        strength, features = _features(changes, typical)
        return cls(
            typical.tolist(),
            float(strength.min()),
            features.min(0).tolist(),
            features.max(0).tolist(),
        )

    def refusal(self, sample: np.ndarray, sensors: tuple[str, ...]) -> str | None:
        (strength,), (features,) = _features(mean_changes(sample[None]), np.array(self.typical))
        if strength < _LEAST_STRENGTH * self.weakest:
            return Message("models.weak_response")
        lows, highs = np.array(self.lows), np.array(self.highs)
        slack = _SLACK * np.maximum(highs - lows, _FAINT)
        strange = ((features < lows - slack) | (features > highs + slack)).any(0)
        if not strange.any():
            return None
        names = listed(
            name for name, is_strange in zip(sensors, strange, strict=True) if is_strange
        )
        return Message("models.strange_response", names=names)
