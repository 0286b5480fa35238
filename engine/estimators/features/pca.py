"""PCA and kernel PCA through the samples' Gram matrix, which is small where features are many.

They match scikit-learn's up to sign, unless eigenvalues tie. Their whole state is plain arrays,
which a model file can hold.
"""

from typing import Any, Self

import numpy as np
from scipy.linalg import eigh

from engine.estimators.base import Transformer, features_of
from engine.estimators.numerics import spaced_rows, squared_distances

_MOST_KERNEL_SAMPLES = 2000


def _leading(gram: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` eigenvalues that are not zero, largest first, and their vectors as columns."""
    values, vectors = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    real = max(int((values > 1e-10 * values[-1]).sum()), 1)
    values, vectors = np.maximum(values[::-1][:real], 1e-30), vectors[:, ::-1][:, :real]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(0), range(real)])


class PCA(Transformer):
    """Projects on the leading `components` principal components, or as many as the data have."""

    def __init__(self, components: int = 30) -> None:
        self.components = components

    def _count(self, samples: int, features: int) -> int:
        return self.components

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        features = features_of(self, X, fitting=True).astype(float)
        count = self._count(*features.shape)
        self.mean_ = features.mean(0)
        centred = np.subtract(features, self.mean_, out=features)
        if len(centred) > centred.shape[1]:
            self.axes_ = _leading(centred.T @ centred, count)[1]
        else:
            values, vectors = _leading(centred @ centred.T, count)
            self.axes_ = centred.T @ (vectors / np.sqrt(values))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (features_of(self, X) - self.mean_) @ self.axes_


class KernelPCA(Transformer):
    """PCA under the kernel exp(-sigma |a - b|²); `sigma=None` is 1 / features.

    It keeps the training samples, as every kernel method must: of more than 2,000, that many
    evenly spaced ones, since time and memory grow with their square.
    """

    def __init__(self, components: int = 30, sigma: float | None = None) -> None:
        self.components = components
        self.sigma = sigma

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        a, b = X.astype(float), self.samples_.astype(float)
        return np.exp(-(self.sigma or 1 / b.shape[1]) * squared_distances(a, b))

    def _centred(self, kernel: np.ndarray) -> np.ndarray:
        return kernel - self.row_means_ - kernel.mean(1, keepdims=True) + self.row_means_.mean()

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        features = features_of(self, X, fitting=True)
        self.samples_ = features[spaced_rows(len(features), _MOST_KERNEL_SAMPLES)]
        kernel = self._kernel(self.samples_)
        self.row_means_ = kernel.mean(0)
        values, vectors = _leading(self._centred(kernel), self.components)
        self.axes_ = vectors / np.sqrt(values)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = features_of(self, X)
        blocks = np.array_split(X, 1 + len(X) // _MOST_KERNEL_SAMPLES)
        return np.vstack([self._centred(self._kernel(block)) @ self.axes_ for block in blocks])
