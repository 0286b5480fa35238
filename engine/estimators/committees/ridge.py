"""Shrinkage LDA and the least-squares SVM, both as ridge regression on a pair of classes.

For two classes that regression points along the shrunken Fisher discriminant (Hastie et al., The
Elements of Statistical Learning, 4.3), and leaving a subject out has a closed form.
"""

import numpy as np
from scipy.linalg import eigh

from engine.estimators.base import as_features
from engine.estimators.committees.linear import LinearClassifier, fit_pairs, standardisation
from engine.estimators.committees.pairwise import PairwiseClassifier
from engine.estimators.numerics import spaced_rows, squared_distances
from engine.estimators.sampling import balancing_weights

_PENALTIES = 10.0 ** np.arange(-3, 2.5)
_MOST_LANDMARKS = 800


def _held_out_residuals(
    basis: np.ndarray, kept: np.ndarray, residuals: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """(I - H) of each subject's block, solved against that subject's residuals."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    result = np.empty_like(residuals)
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        hat = (basis[rows] * kept) @ basis[rows].transpose(0, 2, 1)
        result[rows] = np.linalg.solve(np.eye(size) - hat, residuals[rows, None])[..., 0]
    return result


def ridge(X: np.ndarray, second: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights under the penalty with the least held-out error, and the held-out margins."""
    root = np.sqrt(balancing_weights(second.astype(int)))
    targets, scaled = root * (2.0 * second - 1), X * root[:, None]
    if len(X) <= X.shape[1]:
        spectrum, basis = eigh(scaled @ scaled.T, driver="evd")
    else:
        spectrum, axes = eigh(scaled.T @ scaled, driver="evd")
        basis = scaled @ (axes / np.sqrt(np.maximum(spectrum, 1e-10)))
    spectrum, projected, fits = np.maximum(spectrum, 0), basis.T @ targets, []
    for penalty in _PENALTIES:
        kept = spectrum / (spectrum + penalty)
        residuals = targets - basis @ (kept * projected)
        fits.append((_held_out_residuals(basis, kept, residuals, groups), residuals / penalty))
    held_out, dual = min(fits, key=lambda fit: (fit[0] ** 2).sum())
    return scaled.T @ dual, (targets - held_out) / root


def _scaling(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mean and a factor that give each feature one variance, and all together a variance of 1."""
    mean, factor = standardisation(X)
    return mean, factor / np.sqrt(np.count_nonzero(factor) or 1)


class ShrinkageLDA(LinearClassifier):
    """Linear discriminant analysis, shrunken by the penalty with the least held-out error."""

    _scaling = staticmethod(_scaling)
    _fit_pair = staticmethod(ridge)


class LeastSquaresSVM(PairwiseClassifier):
    """The least-squares SVM under a Gaussian kernel (Suykens and Vandewalle, 1999).

    It keeps the features of up to 800 evenly spaced training samples, which span the kernel.
    """

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        scaled = (as_features(X) - self.mean_) * self.factor_
        return np.exp(-squared_distances(scaled, self.landmarks_) / 2)

    def learn(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        self.mean_, self.factor_ = _scaling(features := as_features(X))
        rows = spaced_rows(len(X), _MOST_LANDMARKS)
        self.landmarks_ = (features[rows] - self.mean_) * self.factor_
        kernel = self._kernel(features)
        spectrum, axes = eigh(kernel[rows], driver="evd")
        whitening = axes[:, spectrum > 1e-8] / np.sqrt(spectrum[spectrum > 1e-8])
        weights, margins = fit_pairs(ridge, kernel @ whitening, y, groups)
        self.weights_, self.offsets_ = whitening @ weights[:-1], weights[-1]
        return margins

    def margins(self, X: np.ndarray) -> np.ndarray:
        return self._kernel(X) @ self.weights_ + self.offsets_
