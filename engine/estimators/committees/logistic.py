"""Logistic regression under the elastic net (Zou and Hastie, J R Stat Soc B 67:301, 2005)."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from engine.estimators.committees.linear import TunedLinearClassifier

_PENALTIES = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001)


class ElasticNetLogistic(TunedLinearClassifier):
    """A logistic regression for each pair of classes, in which both weigh the same.

    penalty : its weight against the mean log loss, as glmnet's lambda. None picks among
        0.3 to 0.001 by the log loss on left-out subjects.
    l1_ratio : the lasso's share of the penalty; the rest is ridge.
    """

    def __init__(self, penalty: float | None = None, l1_ratio: float = 0.5) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio

    def _path(self, X: np.ndarray, second: np.ndarray, count: int | None = None) -> np.ndarray:
        model = LogisticRegression(
            l1_ratio=self.l1_ratio, class_weight="balanced", tol=1e-3, warm_start=True
        )
        X, path = np.asfortranarray(X, np.float32), []  # as coordinate descent is quickest on
        for penalty in (self.penalty,) if self.penalty else _PENALTIES[:count]:
            model.set_params(alpha=penalty * len(X)).fit(X, second)
            path.append(np.r_[model.coef_[0], model.intercept_])
        return np.array(path)

    def _loss(self, agreement: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, -agreement)
