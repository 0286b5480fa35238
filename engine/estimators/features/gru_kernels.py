"""One GRU layer, forward and backward through time: compiled gates around BLAS products.

The cell is that of `torch.nn.GRU` (Cho et al., 2014), gates in the order r, z, n:

    r = sigmoid(W_r x + U_r h)      z = sigmoid(W_z x + U_z h)
    n = act(W_n x + r * (U_n h))    h' = (1 - z) * n + z * h

Sequences are float32 (steps, features + 1, batch). With the batch last, each gate is one flat
run of memory that vectorises for any number of units. The extra last feature is always 1, so
a bias is the last column of its weight matrix and needs no code of its own.
"""

import numpy as np
from numba import float32, njit

TANH, SIGMOID, RELU = range(3)

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def _tanh(x: float) -> float:
    """Minimax rational fit, good to float32 rounding. The C library's tanh does not vectorise."""
    x = min(max(x, float32(-8.5)), float32(8.5))
    u = x * x
    p = float32(1.42502135e-08) * u + float32(2.12369249e-05)
    p = ((p * u + float32(0.00353315212)) * u + float32(0.134125067)) * u + float32(1)
    q = float32(8.13722527e-07) * u + float32(0.000334744556)
    q = ((q * u + float32(0.0260194097)) * u + float32(0.467458305)) * u + float32(1)
    return x * p / q


@_compiled
def _sigmoid(x: float) -> float:
    return float32(0.5) + float32(0.5) * _tanh(float32(0.5) * x)


@_compiled
def _open_gates(wx: np.ndarray, uh: np.ndarray, activation: int, gates: np.ndarray) -> None:
    """gates (4, cells) = r, z, n and U_n h, from the products wx and uh, each (3, cells)."""
    r, z, n, un = gates[0], gates[1], gates[2], gates[3]
    cells = len(r)
    for i in range(cells):
        r[i] = _sigmoid(wx[0, i] + uh[0, i])
    for i in range(cells):
        z[i] = _sigmoid(wx[1, i] + uh[1, i])
    for i in range(cells):
        un[i] = uh[2, i]
        n[i] = wx[2, i] + r[i] * uh[2, i]
    if activation == TANH:
        for i in range(cells):
            n[i] = _tanh(n[i])
    elif activation == SIGMOID:
        for i in range(cells):
            n[i] = _sigmoid(n[i])
    else:
        for i in range(cells):
            n[i] = max(n[i], float32(0))


@_compiled
def forward(
    x: np.ndarray,
    w: np.ndarray,
    u: np.ndarray,
    activation: int,
    states: np.ndarray,
    gates: np.ndarray,
) -> None:
    """Fill states (steps + 1, units + 1, batch) and gates (steps or 1, 4, units * batch).

    states[0] is the zero state. An x of one step is fed at every step. With room for one step
    of gates none are kept, which is enough where no gradient is wanted.
    """
    units, batch = u.shape[1] - 1, x.shape[2]
    cells = units * batch
    wx = np.empty((3 * units, batch), np.float32)
    uh = np.empty((3 * units, batch), np.float32)
    states[0, :units] = 0
    states[0, units] = 1
    for t in range(len(states) - 1):
        if t < len(x):
            np.dot(w, x[t], wx)
        np.dot(u, states[t], uh)
        step = gates[t % len(gates)]
        _open_gates(wx.reshape(3, cells), uh.reshape(3, cells), activation, step)
        z, n, before, after = step[1], step[2], states[t].ravel(), states[t + 1].ravel()
        for i in range(cells):
            after[i] = n[i] + z[i] * (before[i] - n[i])
        states[t + 1, units] = 1


@_compiled
def _gate_gradients(
    dh: np.ndarray,
    before: np.ndarray,
    gates: np.ndarray,
    activation: int,
    dwx: np.ndarray,
    duh: np.ndarray,
) -> None:
    """Turn dh, the gradient of one step's new state, into those of its two products."""
    r, z, n, un = gates[0], gates[1], gates[2], gates[3]
    one = float32(1)
    for i in range(len(r)):
        if activation == TANH:
            slope = one - n[i] * n[i]
        elif activation == SIGMOID:
            slope = n[i] * (one - n[i])
        else:
            slope = float32(n[i] > 0)
        dn = dh[i] * (one - z[i]) * slope
        dwx[2, i] = dn
        duh[2, i] = dn * r[i]
    for i in range(len(r)):
        dwx[0, i] = duh[0, i] = duh[2, i] * un[i] * (one - r[i])
    for i in range(len(r)):
        dwx[1, i] = duh[1, i] = dh[i] * (before[i] - n[i]) * z[i] * (one - z[i])


@_compiled
def _add(total: np.ndarray, term: np.ndarray) -> None:
    """total += term, as a flat loop: numba's own operator does not vectorise in two dimensions."""
    flat, other = total.ravel(), term.ravel()
    for i in range(len(flat)):
        flat[i] += other[i]


@_compiled
def backward(
    x: np.ndarray,
    w: np.ndarray,
    u: np.ndarray,
    activation: int,
    states: np.ndarray,
    gates: np.ndarray,
    dstates: np.ndarray,
    dx: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients of w and u, and fill dx unless it is empty.

    dstates holds the gradients of the last len(dstates) states.
    """
    steps, units, batch = len(gates), u.shape[1] - 1, x.shape[2]
    cells = units * batch
    u_back, w_back = u[:, :units].T.copy(), w.T.copy()
    dw, dw_step = np.zeros_like(w), np.empty_like(w)
    du, du_step = np.zeros_like(u), np.empty_like(u)
    dwx = np.empty((3 * units, batch), np.float32)
    duh, dwx_sum = np.empty_like(dwx), np.zeros_like(dwx)
    dh, through_u = np.zeros(cells, np.float32), np.empty(cells, np.float32)
    for t in range(steps - 1, -1, -1):
        if t >= steps - len(dstates):
            _add(dh, dstates[t - steps])
        before, z = states[t], gates[t, 1]
        _gate_gradients(
            dh, before.ravel(), gates[t], activation, dwx.reshape(3, cells), duh.reshape(3, cells)
        )
        np.dot(duh, before.T, du_step)
        _add(du, du_step)
        np.dot(u_back, duh, through_u.reshape(units, batch))
        for i in range(cells):
            carried = dh[i] * z[i] + through_u[i]
            # A vanishing gradient would go denormal, which is very slow on some processors.
            dh[i] = carried if abs(carried) > float32(1e-24) else float32(0)
        if len(x) == 1:
            _add(dwx_sum, dwx)
        if t < len(x):
            gradient = dwx_sum if len(x) == 1 else dwx
            np.dot(gradient, x[t].T, dw_step)
            _add(dw, dw_step)
            if len(dx):
                np.dot(w_back, gradient, dx[t])
    return dw, du
