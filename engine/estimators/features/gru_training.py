"""Trains GRU autoencoders in torch, with our compiled recurrence as an autograd function."""

from collections.abc import Callable, Iterable, Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from device.errors import UserError
from device.messages import Message
from engine.estimators.features import gru_kernels
from engine.estimators.features.gru_network import ACTIVATIONS, parts, run_layer

torch.set_num_threads(1)  # sums, and so predictions, then do not depend on the core count


class Recurrence(torch.autograd.Function):
    """One GRU layer over `steps` steps. It returns the last `kept` states."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, w: Tensor, u: Tensor, activation: str, steps: int, kept: int
    ) -> Tensor:
        inputs, w_now, u_now = (each.detach().contiguous().numpy() for each in (x, w, u))
        states, gates = run_layer(inputs, w_now, u_now, activation, steps, for_gradient=True)
        context.layer = (inputs, w_now, u_now, ACTIVATIONS[activation], states, gates)
        return torch.from_numpy(states[-kept:])

    @staticmethod
    def backward(context: Any, dstates: Tensor) -> tuple[Tensor | None, ...]:
        x, is_wanted = context.layer[0], context.needs_input_grad[0]
        dx = np.empty_like(x if is_wanted else x[:0])
        dw, du = gru_kernels.backward(*context.layer, dstates.contiguous().numpy(), dx)
        gradients = map(torch.from_numpy, (dw, du))
        return torch.from_numpy(dx) if is_wanted else None, *gradients, None, None, None


class Autoencoder(nn.Module):
    """Its code is the encoder's last state, as published, or the mean of its states.

    With `classes`, a linear head reads the class from the code.
    """

    def __init__(
        self,
        weights: Sequence[np.ndarray],
        activation: str,
        mean_code: bool = False,
        classes: int = 0,
    ) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.tensor(matrix) for matrix in weights)
        self.head = nn.ParameterList([torch.zeros(classes, weights[-1].shape[1])] * bool(classes))
        self.activation, self.mean_code = activation, mean_code
        self.encoder, self.decoder, _ = parts(list(self.weights))

    def _run(self, weights: list[Tensor], x: Tensor, steps: int, kept: int) -> Tensor:
        for w, u in batched(weights, 2, strict=True):
            x = Recurrence.apply(
                x, w, u, self.activation, steps, kept if u is weights[-1] else steps
            )
        return x

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(steps, features + 1, batch) -> the code (units + 1, batch), and x rebuilt from it."""
        steps = len(x)
        code = self._run(self.encoder, x, steps, steps if self.mean_code else 1).mean(0)
        states = self._run(self.decoder, code[None], steps, steps)
        return code, torch.bmm(self.weights[-1].expand(steps, -1, -1), states)

    def loss(self, x: np.ndarray) -> Tensor:
        inputs = torch.from_numpy(x)
        return nn.functional.mse_loss(self(inputs)[1], inputs[:, :-1])

    def guided_loss(
        self, noisy: np.ndarray, clean: np.ndarray, targets: np.ndarray, guidance: float
    ) -> Tensor:
        """The error in rebuilding the clean input, plus `guidance` times the cross-entropy."""
        code, rebuilt = self(torch.from_numpy(noisy))
        error = nn.functional.mse_loss(rebuilt, torch.from_numpy(clean[:, :-1]))
        logits = (self.head[0] @ code).T
        return error + guidance * nn.functional.cross_entropy(logits, torch.from_numpy(targets))

    def learned(self) -> list[np.ndarray]:
        """The weights, and then any head."""
        return [matrix.detach().numpy() for matrix in (*self.weights, *self.head)]


def optimise(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    rates: Iterable[float],
    second_beta: float = 0.999,
    weight_decay: float = 0,
    max_norm: float | None = None,
) -> list[float]:
    """An AdamW update at each learning rate. Returns the losses."""
    # Adam's function, since its class imports torch's compiler, which takes as long as ten fits.
    weights, losses = list(network.parameters()), []
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    for rate in rates:
        gradients = list(torch.autograd.grad(loss := next_loss(), weights))
        with torch.no_grad():
            scale = None
            if max_norm:
                scale = (nn.utils.get_total_norm(gradients, foreach=True) / max_norm).clamp(min=1)
            adam(
                [*weights], gradients, means, squares, [], counts, fused=True,
                grad_scale=scale, decoupled_weight_decay=True, amsgrad=False, beta1=0.9,
                beta2=second_beta, lr=rate, weight_decay=weight_decay, eps=1e-8, maximize=False,
            )  # fmt: skip
        losses.append(loss.item())
    if not np.isfinite(losses[-1]):
        raise UserError(Message("estimators.diverged"))
    return losses
