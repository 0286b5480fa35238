"""Our GRU-AE beside stock `torch.nn.GRU`, on one core: a training step, and a whole fit.

The stock fit takes a quarter of an hour or more for each set, so its result is kept in
benchmarks/cache. Delete that folder on other hardware.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from benchmarks.signals import SETS, training_and_held_out
from benchmarks.stock_gru import StockAutoencoder, fit_published, reconstruction_error
from engine.estimators.features.gru_autoencoder import GRUAutoencoder
from engine.estimators.features.gru_network import initial_weights, sequence
from engine.estimators.features.gru_training import Autoencoder, optimise
from engine.estimators.numerics import one_thread

CACHE = Path(__file__).parent / "cache"
PUBLISHED_EPOCHS = 1500
SEEDS = 5


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def compare_step(layers: int, steps: int) -> None:
    batch = np.random.default_rng(0).normal(size=(60, steps, 13)).astype("f4")
    stock = StockAutoencoder(13, 64, layers)
    network = Autoencoder(initial_weights(13, 64, layers, 0), "tanh")
    turns = (
        lambda: stock.step(torch.from_numpy(batch)),
        lambda: optimise(network, lambda: network.loss(sequence(batch)), [1e-3]),
    )
    # In turns, so that both meet the same noise; the first turn is the warm-up.
    theirs, ours = np.median([list(map(cpu_seconds, turns)) for _ in range(16)][1:], axis=0)
    print(f"step, {layers} layer(s): stock {theirs:.3f} s, ours {ours:.3f} s, {theirs / ours:.1f}x")


def stock_fit(name: str, train: np.ndarray, held_out: np.ndarray, toy: bool) -> dict[str, float]:
    path = CACHE / f"stock-{name}-{PUBLISHED_EPOCHS}.json"
    if path.exists() and not toy:
        return json.loads(path.read_text())
    began = time.process_time()
    network = fit_published(train, 1 if toy else PUBLISHED_EPOCHS)
    result = {
        "seconds": time.process_time() - began,
        "error": reconstruction_error(network, held_out),
    }
    if not toy:
        CACHE.mkdir(exist_ok=True)
        path.write_text(json.dumps(result))
    return result


def compare_fit(name: str, toy: bool) -> None:
    train, held_out = (part[: 8 if toy else None] for part in training_and_held_out(name))
    stock = stock_fit(name, train, held_out, toy)
    seconds, errors = [], []
    for seed in range(1 if toy else SEEDS):
        encoder = GRUAutoencoder(random_state=seed)
        seconds.append(cpu_seconds(lambda encoder=encoder: encoder.fit(train)))
        errors.append(np.mean((encoder.reconstruct(held_out) - held_out) ** 2))
    ours = np.median(seconds)
    print(
        f"fit, {name} {train.shape}: stock {stock['seconds']:.0f} s to a held-out error of "
        f"{stock['error']:.4f}; ours {ours:.2f} s to {np.median(errors):.4f} ({min(errors):.4f} to "
        f"{max(errors):.4f} over {SEEDS} seeds), {stock['seconds'] / ours:.0f}x"
    )


def main(toy: bool) -> None:
    torch.set_num_threads(1)
    with one_thread():
        for layers in (1, 2, 3):
            compare_step(layers, 5 if toy else 675)
        for name in list(SETS)[: 1 if toy else None]:
            compare_fit(name, toy)
