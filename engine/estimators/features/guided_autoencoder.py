"""A GRU autoencoder that the labels guide, as a scikit-learn transformer."""

__lazy_modules__ = ["engine.estimators.features.gru_network"]

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted

from engine.estimators.base import Transformer, as_signals, labelled
from engine.estimators.features.gru_autoencoder import one_cycle
from engine.estimators.features.gru_network import initial_weights, parts, run_layers, sequence
from engine.estimators.features.stretches import VIEWS, StretchFeatures
from engine.estimators.numerics import one_thread
from engine.estimators.sampling import balancing_weights

_FRAMES, _BATCH = 8, 64
_PEAK_RATE, _WEIGHT_DECAY = 0.01, 0.01
_MIXUP, _NOISE = 0.4, 0.5


def _mixed_batches(
    frames: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Mixes of two samples (Zhang et al., ICLR 2018): with noise, without it, and their classes."""
    flat, chances = frames.reshape(len(frames), -1), balancing_weights(labels) / len(labels)
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    # Drawing noise anew would take longer than the update, so each batch gets a random run of this.
    size = _BATCH * flat.shape[1]
    noise = _NOISE * rng.standard_normal(2 * size, np.float32)
    while True:
        first, second = rng.choice(len(labels), (2, _BATCH), p=chances)
        share = rng.beta(_MIXUP, _MIXUP, (_BATCH, 1)).astype(np.float32)
        mixed, targets = (share * a[first] + (1 - share) * a[second] for a in (flat, one_hot))
        noisy = (clean := sequence(mixed.reshape(_BATCH, _FRAMES, -1))).copy()
        noisy[:, :-1] += noise[rng.integers(size) :][:size].reshape(_FRAMES, -1, _BATCH)
        yield noisy, clean, targets


class GuidedAutoencoder(Transformer):
    """(samples, 1 + steps, sensors), clean air first -> (samples, 3 * classes).

    The network of Lu et al. reads eight frames of every view of `StretchFeatures`. Its code, the
    mean of the encoder's states, must rebuild them and, with the weight `guidance`, tell the class.
    It learns from class-balanced mixes of two samples, with noise.

    The output is each class's probability, its logarithm, and its lead over the best other class.
    Trees that split on these differ in how much evidence they want, so their votes are graded.
    """

    def __init__(
        self,
        guided_units: int = 64,
        guided_updates: int = 200,
        guidance: float = 1.0,
        random_state: int = 0,
    ) -> None:
        self.guided_units = guided_units
        self.guided_updates = guided_updates
        self.guidance = guidance
        self.random_state = random_state

    def _frames(self, signals: np.ndarray) -> np.ndarray:
        return np.concatenate([each.transform(signals) for each in self.extractors_], 2)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        from engine.estimators.features.gru_training import Autoencoder, optimise  # loads torch

        X, classes, labels = labelled(self, as_signals(X), y)
        with one_thread():
            self.extractors_ = [StretchFeatures(view, _FRAMES).fit(X) for view in VIEWS]
            frames = self._frames(X)
            weights = initial_weights(frames.shape[2], self.guided_units, 1, self.random_state)
            network = Autoencoder(weights, "tanh", mean_code=True, classes=len(classes))
            batches = _mixed_batches(frames, labels, np.random.default_rng(self.random_state))
            optimise(
                network,
                lambda: network.guided_loss(*next(batches), self.guidance),
                one_cycle(_PEAK_RATE, self.guided_updates),
                weight_decay=_WEIGHT_DECAY,
            )
        *weights, self.head_ = network.learned()
        self.encoder_ = parts(weights)[0]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        with one_thread():
            frames = sequence(self._frames(as_signals(X)))
            code = run_layers(frames, self.encoder_, "tanh", _FRAMES).mean(0)
            logs = log_softmax(code.T @ self.head_.T, 1)
        second, first = np.sort(logs)[:, -2:, None].transpose(1, 0, 2)
        return np.hstack([np.exp(logs), logs, logs - np.where(logs == first, second, first)])
