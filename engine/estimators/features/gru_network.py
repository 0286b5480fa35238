"""The weights of a GRU autoencoder (Lu et al., Sensors 19:5333, 2019), and its forward pass.

Scoring needs only this, and so never loads torch. Sequences are laid out as `gru_kernels`
describes: (steps, features + 1, batch).
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np

from device.messages import Message
from engine.estimators.features import gru_kernels

ACTIVATIONS = {"tanh": gru_kernels.TANH, "sigmoid": gru_kernels.SIGMOID, "relu": gru_kernels.RELU}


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


def parts[Matrix](weights: Sequence[Matrix]) -> tuple[list[Matrix], list[Matrix], Matrix]:
    """The encoder's, the decoder's, and the output matrix."""
    *recurrent, output = weights
    return recurrent[: len(recurrent) // 2], recurrent[len(recurrent) // 2 :], output


def run_layer(
    x: np.ndarray, w: np.ndarray, u: np.ndarray, activation: str, steps: int, for_gradient: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Its states, from the zero state on, and its gates. An x of one step is fed at every step."""
    units, batch = u.shape[1] - 1, x.shape[2]
    if not len(w) == len(u) == 3 * units or w.shape[1] != x.shape[1]:
        raise ValueError(Message("estimators.unsound_weights"))  # the kernels check no bounds
    states = np.empty((steps + 1, units + 1, batch), np.float32)
    gates = np.empty((steps if for_gradient else 1, 4, units * batch), np.float32)
    gru_kernels.forward(x, w, u, ACTIVATIONS[activation], states, gates)
    return states, gates


def run_layers(
    x: np.ndarray, weights: Sequence[np.ndarray], activation: str, steps: int
) -> np.ndarray:
    """The last layer's states."""
    for w, u in batched(weights, 2, strict=True):
        x = run_layer(
            x, np.array(w, np.float32), np.array(u, np.float32), activation, steps, False
        )[0][1:]
    return x
