"""GRU-AE features (Lu et al., Sensors 19:5333, 2019) as a scikit-learn transformer."""

__lazy_modules__ = ["engine.estimators.features.gru_network"]

import math
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.validation import check_is_fitted

from engine.estimators.base import Transformer, as_signals
from engine.estimators.features.gru_network import initial_weights, parts, run_layers, sequence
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


def one_cycle(peak: float, updates: int) -> list[float]:
    """Learning rates that rise over the first tenth, and then fall to zero."""
    done = (np.arange(updates) + 0.5) / updates
    return (peak * np.minimum(done / 0.1, (1 - done) / 0.9)).tolist()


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
        from engine.estimators.features.gru_training import Autoencoder, optimise  # loads torch

        framed = self._framed(as_signals(X))
        with one_thread():
            self.basis_ = self._frame_basis(framed)
            inputs = self._project(framed)
            weights = initial_weights(inputs.shape[2], self.units, self.layers, self.random_state)
            network, rng = (
                Autoencoder(weights, self.activation),
                np.random.default_rng(self.random_state),
            )
            count = math.ceil(len(inputs) / self.batch_size)
            epochs = self.epochs or math.ceil(self.updates / count)
            batches = (
                sequence(inputs[rows])
                for _ in range(epochs)
                for rows in np.array_split(rng.permutation(len(inputs)), count)
            )
            train = partial(optimise, network, lambda: network.loss(next(batches)))
            if self.schedule == "decay":
                losses = train(self.learning_rate / (1 + _DECAY * n) for n in range(epochs * count))
            else:
                losses = train(one_cycle(self.learning_rate, epochs * count), 0.95, max_norm=1)
        self.weights_ = network.learned()
        self.loss_curve_ = self._signal_error(np.reshape(losses, (epochs, -1)).mean(1), framed)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._run(X, decode=False)[:, 0, :-1]

    def reconstruct(self, X: np.ndarray) -> np.ndarray:
        """The decoder's version of each signal, in the shape of X."""
        samples, steps, sensors = np.shape(X)
        frames = self._run(X, decode=True) @ self.basis_ * self._frame_norm(sensors)
        return frames.reshape(samples, -1, sensors)[:, :steps]

    def _run(self, X: np.ndarray, decode: bool) -> np.ndarray:
        def run(x: np.ndarray) -> np.ndarray:
            code = run_layers(x, encoder, self.activation, len(x))[-1:]
            return output @ run_layers(code, decoder, self.activation, len(x)) if decode else code

        check_is_fitted(self)
        encoder, decoder, output = parts(self.weights_)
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
