"""The GRU autoencoder of Lu et al. (Sensors 19:5333, 2019, section 3.1) as a torch module.

Sequences are laid out as `gru_kernels` describes: (steps, features + 1, batch).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from engine.breath import gru_kernels

ACTIVATIONS = {"tanh": gru_kernels.TANH, "sigmoid": gru_kernels.SIGMOID, "relu": gru_kernels.RELU}

# These matrices are too small to share out, and one thread gives the same sums on any core count.
torch.set_num_threads(1)


class _Layer(torch.autograd.Function):
    """x -> the last `keep` of `steps` states of one layer."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, w: Tensor, u: Tensor, activation: int, steps: int, keep: int
    ) -> Tensor:
        units, batch = u.shape[1] - 1, x.shape[2]
        if not len(w) == len(u) == 3 * units or w.shape[1] != x.shape[1]:
            raise ValueError("the weights do not fit together")  # the kernels check no bounds
        kept_gates = steps if any(ctx.needs_input_grad) else 1
        states = np.empty((steps + 1, units + 1, batch), np.float32)
        gates = np.empty((kept_gates, 4, units * batch), np.float32)
        ctx.arrays = (_array(x), _array(w), _array(u), activation, states, gates)
        gru_kernels.forward(*ctx.arrays)
        return torch.from_numpy(states[-keep:])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, wanted = ctx.arrays[0], ctx.needs_input_grad[0]
        dx = np.empty_like(x if wanted else x[:0])
        dw, du = gru_kernels.backward(*ctx.arrays, _array(gradients[0]), dx)
        dx_tensor = torch.from_numpy(dx) if wanted else None
        return dx_tensor, torch.from_numpy(dw), torch.from_numpy(du), None, None, None


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


def sequence(signals: np.ndarray) -> Tensor:
    """(batch, steps, features) -> (steps, features + 1, batch)."""
    batch, steps, features = signals.shape
    result = np.ones((steps, features + 1, batch), np.float32)
    result[:, :features] = signals.transpose(1, 2, 0)
    return torch.from_numpy(result)


def initial_weights(features: int, units: int, layers: int, seed: int) -> list[np.ndarray]:
    """w and u of each encoder layer, then of each decoder layer, then the output matrix."""
    rng = np.random.default_rng(seed)
    inputs = [features] + [units] * (2 * layers - 1)
    shapes = [(3 * units, width + 1) for size in inputs for width in (size, units)]
    shapes.append((features, units + 1))
    return [(rng.uniform(-1, 1, shape) / np.sqrt(units)).astype(np.float32) for shape in shapes]


class Network(nn.Module):
    def __init__(self, weights: Sequence[np.ndarray], activation: str) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.tensor(matrix) for matrix in weights)
        self.activation = ACTIVATIONS[activation]
        *recurrent, self.output = self.weights
        pairs = list(zip(recurrent[::2], recurrent[1::2], strict=True))
        self.encoder, self.decoder = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]

    def _stack(
        self, layers: list[tuple[Tensor, Tensor]], x: Tensor, steps: int, keep: int
    ) -> Tensor:
        for depth, (w, u) in enumerate(layers, 1):
            x = _Layer.apply(
                x, w, u, self.activation, steps, keep if depth == len(layers) else steps
            )
        return x

    def encode(self, x: Tensor) -> Tensor:
        """The last hidden state: (1, units + 1, batch)."""
        return self._stack(self.encoder, x, len(x), keep=1)

    def forward(self, x: Tensor) -> Tensor:
        """The signal rebuilt from its code alone: (steps, features, batch)."""
        states = self._stack(self.decoder, self.encode(x), len(x), keep=len(x))
        return torch.bmm(self.output.expand(len(x), -1, -1), states)


class Trainer:
    """Adam on the mean squared error.

    It calls torch's functional Adam: the optimiser classes import the whole compiler stack,
    which takes longer than a default fit.
    """

    def __init__(self, network: Network, max_gradient_norm: float | None = None) -> None:
        self.network = network
        self.max_gradient_norm = max_gradient_norm
        self.weights: list[Tensor] = list(network.weights)
        self.means = [torch.zeros_like(matrix) for matrix in self.weights]
        self.squares = [torch.zeros_like(matrix) for matrix in self.weights]
        self.counts = [torch.zeros(()) for _ in self.weights]

    def step(self, x: Tensor, rate: float, betas: tuple[float, float] = (0.9, 0.999)) -> float:
        loss = nn.functional.mse_loss(self.network(x), x[:, :-1])
        gradients = list(torch.autograd.grad(loss, self.weights))
        shrink = None
        if self.max_gradient_norm:
            norm = torch.cat([gradient.ravel() for gradient in gradients]).norm()
            shrink = (norm / self.max_gradient_norm).clamp(min=1)
        with torch.no_grad():
            adam(
                self.weights, gradients, self.means, self.squares, [], self.counts,
                fused=True, grad_scale=shrink, amsgrad=False, beta1=betas[0], beta2=betas[1],
                lr=rate, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip
        return loss.item()
