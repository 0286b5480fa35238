"""The GRU autoencoder of Lu et al. (Sensors 19:5333, 2019, section 3.1), and its training.

Sequences are laid out as `gru_kernels` describes: (steps, features + 1, batch). The tests hold
outputs, gradients and updates to those of `torch.nn.GRU` under Adam.
"""

from collections.abc import Sequence

import numpy as np

from device.messages import Message
from engine.estimators.features import gru_kernels

ACTIVATIONS = {"tanh": gru_kernels.TANH, "sigmoid": gru_kernels.SIGMOID, "relu": gru_kernels.RELU}

Tape = list[tuple]
"""What each layer's forward pass leaves for its backward pass."""


def sequence(signals: np.ndarray) -> np.ndarray:
    """(batch, steps, features) -> (steps, features + 1, batch)."""
    batch, steps, features = signals.shape
    result = np.ones((steps, features + 1, batch), np.float32)
    result[:, :features] = signals.transpose(1, 2, 0)
    return result


def initial_weights(features: int, units: int, layers: int, seed: int) -> list[np.ndarray]:
    """w and u of each encoder layer, then of each decoder layer, then the output matrix."""
    rng = np.random.default_rng(seed)
    inputs = [features] + [units] * (2 * layers - 1)
    shapes = [(3 * units, width + 1) for size in inputs for width in (size, units)]
    shapes.append((features, units + 1))
    return [(rng.uniform(-1, 1, shape) / np.sqrt(units)).astype(np.float32) for shape in shapes]


class Network:
    def __init__(self, weights: Sequence[np.ndarray], activation: str) -> None:
        # All weights are views of one vector, which Adam updates at once.
        self.parameters = np.concatenate([matrix.ravel() for matrix in weights], dtype=np.float32)
        parts = np.split(self.parameters, np.cumsum([matrix.size for matrix in weights])[:-1])
        self.weights = [
            part.reshape(matrix.shape) for part, matrix in zip(parts, weights, strict=True)
        ]
        self.activation = ACTIVATIONS[activation]
        *recurrent, self.output = self.weights
        pairs = list(zip(recurrent[::2], recurrent[1::2], strict=True))
        self.encoder, self.decoder = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]

    def _stack(
        self, layers: list[tuple], x: np.ndarray, steps: int, tape: Tape | None
    ) -> np.ndarray:
        """The last layer's states. An x of one step is fed at every step."""
        for w, u in layers:
            units, batch = u.shape[1] - 1, x.shape[2]
            if not len(w) == len(u) == 3 * units or w.shape[1] != x.shape[1]:
                raise ValueError(
                    Message("estimators.unsound_weights")
                )  # the kernels check no bounds
            states = np.empty((steps + 1, units + 1, batch), np.float32)
            gates = np.empty((1 if tape is None else steps, 4, units * batch), np.float32)
            gru_kernels.forward(x, w, u, self.activation, states, gates)
            if tape is not None:
                tape.append((x, w, u, self.activation, states, gates))
            x = states[1:]
        return x

    def encode(self, x: np.ndarray, tape: Tape | None = None) -> np.ndarray:
        """The last hidden state: (1, units + 1, batch)."""
        return self._stack(self.encoder, x, len(x), tape)[-1:]

    def forward(self, x: np.ndarray, tape: Tape | None = None) -> np.ndarray:
        """The signal rebuilt from its code alone: (steps, features, batch)."""
        return self.output @ self._stack(self.decoder, self.encode(x, tape), len(x), tape)

    def loss_and_gradient(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean squared error, and its gradient in the order of `parameters`."""
        tape: Tape = []
        error = self.forward(x, tape) - x[:, :-1]
        slope = error * np.float32(2 / error.size)
        gradients = [(slope @ tape[-1][4][1:].transpose(0, 2, 1)).sum(0)]
        dstates = self.output.T @ slope
        for layer in reversed(tape):
            dx = np.empty_like(x[:0] if layer is tape[0] else layer[0])  # the input needs none
            gradients[:0] = gru_kernels.backward(*layer, dstates, dx)
            dstates = dx
        return float(np.vdot(error, slope)) / 2, np.concatenate([g.ravel() for g in gradients])


class Trainer:
    """Adam (Kingma and Ba, 2015)."""

    def __init__(self, network: Network, max_gradient_norm: float | None = None) -> None:
        self.network = network
        self.max_gradient_norm = max_gradient_norm
        self._mean, self._square = np.zeros((2, len(network.parameters)), np.float32)
        self._count = 0

    def step(self, x: np.ndarray, rate: float, betas: tuple[float, float] = (0.9, 0.999)) -> float:
        with np.errstate(all="ignore"):  # a network that diverges shows it in its loss
            loss, gradient = self.network.loss_and_gradient(x)
            if self.max_gradient_norm:
                gradient /= max(np.linalg.norm(gradient) / self.max_gradient_norm, 1)
            self._count += 1
            self._mean += (1 - betas[0]) * (gradient - self._mean)
            self._square += (1 - betas[1]) * (gradient**2 - self._square)
            mean_share, square_share = (1 - beta**self._count for beta in betas)
            self.network.parameters -= (
                rate / mean_share * self._mean / (np.sqrt(self._square / square_share) + 1e-8)
            )
        return loss
