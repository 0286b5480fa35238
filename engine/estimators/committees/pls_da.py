"""Partial least squares discriminant analysis (Barker and Rayens, J Chemometrics 17:166, 2003)."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from engine.estimators.committees.linear import TunedLinearClassifier

_MOST_TUNED = 10


class PLSDA(TunedLinearClassifier):
    """PLS regression on each pair of classes, with the boundary midway between their means.

    latent_variables : None picks 1 to 10 by the squared error on left-out subjects.
    """

    def __init__(self, latent_variables: int | None = None) -> None:
        self.latent_variables = latent_variables

    def _path(self, X: np.ndarray, second: np.ndarray, count: int | None = None) -> np.ndarray:
        sizes = np.array(
            [self.latent_variables] if self.latent_variables else range(1, _MOST_TUNED + 1)
        )[:count]
        centred = X - X.mean(0)
        gram = centred @ centred.T if len(X) < X.shape[1] else centred.T @ centred
        sizes = sizes.clip(max=np.linalg.matrix_rank(gram, rtol=1e-10, hermitian=True))
        means = np.array([X[~second].mean(0), X[second].mean(0)])
        if np.allclose(*means):  # PLS has no first direction
            return np.zeros((len(sizes), X.shape[1] + 1))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an exact fit
            pls = PLSRegression(sizes.max(), scale=False).fit(X, second)
        # The models are nested, so one fit gives them all.
        weights = np.cumsum(pls.x_rotations_ * pls.y_loadings_, axis=1).T[sizes - 1]
        return np.column_stack([2 * weights, -weights @ means.sum(0)])

    def _loss(self, agreement: np.ndarray) -> np.ndarray:
        return (1 - agreement) ** 2
