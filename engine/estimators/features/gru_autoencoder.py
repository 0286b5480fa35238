"""GRU-AE features (Lu et al., Sensors 19:5333, 2019) as a scikit-learn transformer."""

__lazy_modules__ = ["engine.estimators.features.gru_network"]

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.validation import check_is_fitted

from device.errors import UserError
from device.messages import Message
from engine.estimators.base import Transformer, as_signals
from engine.estimators.features.gru_network import Network, Trainer, initial_weights, sequence
from engine.estimators.numerics import one_thread

PUBLISHED = {
    "frames": None,
    "frame_components": None,
    "schedule": "decay",
    "learning_rate": 0.001,
    "batch_size": 60,
    "epochs": 1500,
}
_DECAY = 1e-7
_ENCODING_BATCH = 256


class GRUAutoencoder(Transformer):
    """Encodes signals (samples, steps, sensors) as a GRU's last state (samples, units).

    Parameters
    ----------
    frames : the signal is cut into this many runs of consecutive points, one per recurrent
        step. None feeds one point per step, as published.
    frame_components : each frame is projected on this many principal components of the
        training frames. None feeds it whole.
    schedule : "one-cycle" warms up, anneals and clips gradients; "decay" is the published one.
    epochs : None takes as many as make `updates` updates, whatever the sample count.

    `GRUAutoencoder(**PUBLISHED)` is the paper's recipe, on the same network.
    """

    def __init__(
        self,
        units: int = 64,
        layers: int = 1,
        activation: str = "tanh",
        frames: int | None = 15,
        frame_components: int | None = 32,
        schedule: str = "one-cycle",
        learning_rate: float = 0.005,
        batch_size: int = 60,
        epochs: int | None = None,
        updates: int = 300,
        random_state: int = 0,
    ) -> None:
        self.units = units
        self.layers = layers
        self.activation = activation
        self.frames = frames
        self.frame_components = frame_components
        self.schedule = schedule
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.updates = updates
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        framed = self._framed(as_signals(X))
        with one_thread():
            self.basis_ = self._frame_basis(framed)
            inputs = self._project(framed)
            weights = initial_weights(inputs.shape[2], self.units, self.layers, self.random_state)
            network = Network(weights, self.activation)
            trainer = Trainer(network, 1.0 if self.schedule == "one-cycle" else None)
            batches = math.ceil(len(inputs) / self.batch_size)
            epochs = self.epochs or math.ceil(self.updates / batches)
            rates = self._rates(epochs * batches)
            rng = np.random.default_rng(self.random_state)
            losses = [
                trainer.step(sequence(inputs[rows]), *next(rates))
                for _ in range(epochs)
                for rows in np.array_split(rng.permutation(len(inputs)), batches)
            ]
        if not np.isfinite(losses[-1]):
            raise UserError(Message("estimators.diverged"))
        self.weights_ = network.weights
        self.loss_curve_ = self._signal_error(np.reshape(losses, (epochs, -1)).mean(1), framed)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._run("encode", X)[:, 0, :-1]

    def reconstruct(self, X: np.ndarray) -> np.ndarray:
        """The decoder's version of each signal, in the shape of X."""
        samples, steps, sensors = np.shape(X)
        frames = self._run("forward", X) @ self.basis_ * self._frame_norm(sensors)
        return frames.reshape(samples, -1, sensors)[:, :steps]

    def _run(self, part: str, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        run = getattr(Network(self.weights_, self.activation), part)
        with one_thread():
            inputs = self._project(self._framed(as_signals(X)))
            chunks = np.array_split(inputs, math.ceil(len(inputs) / _ENCODING_BATCH))
            return np.concatenate([run(sequence(c)).transpose(2, 0, 1) for c in chunks])

    def _framed(self, signals: np.ndarray) -> np.ndarray:
        """(samples, frames, points, sensors); a last frame is filled with its last point."""
        samples, steps, sensors = signals.shape
        points = math.ceil(steps / self.frames) if self.frames else 1
        padded = np.pad(signals, ((0, 0), (0, -steps % points), (0, 0)), mode="edge")
        return padded.reshape(samples, -1, points, sensors)

    def _frame_basis(self, framed: np.ndarray) -> np.ndarray:
        """Orthonormal rows (components, points * sensors)."""
        flat = framed.reshape(-1, framed[0, 0].size)
        width = flat.shape[1]
        if self.frame_components is None or self.frame_components >= width:
            return np.eye(width, dtype=np.float32)
        leading = (width - self.frame_components, width - 1)
        return np.ascontiguousarray(eigh(flat.T @ flat, subset_by_index=leading)[1].T[::-1])

    def _frame_norm(self, sensors: int) -> float:
        """Keeps projected frames at the scale of single points."""
        return math.sqrt(self.basis_.shape[1] / sensors)

    def _project(self, framed: np.ndarray) -> np.ndarray:
        flat = framed.reshape(*framed.shape[:2], -1)
        return flat @ self.basis_.T / self._frame_norm(framed.shape[3])

    def _signal_error(self, losses: np.ndarray, framed: np.ndarray) -> np.ndarray:
        """Losses on projected frames, as mean squared errors of the signal itself."""
        share = len(self.basis_) / framed.shape[3]
        left_out = np.mean(framed**2) - share * np.mean(self._project(framed) ** 2)
        return share * losses + max(left_out, 0)

    def _rates(self, updates: int) -> Iterator[tuple[float, tuple[float, float]]]:
        """Adam's learning rate and betas for each update."""
        for update in range(updates):
            if self.schedule == "decay":
                yield self.learning_rate / (1 + _DECAY * update), (0.9, 0.999)
            else:
                done = (update + 0.5) / updates
                yield self.learning_rate * min(done / 0.1, (1 - done) / 0.9), (0.9, 0.95)
