"""Base classes and input validation that the estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data


class Transformer(TransformerMixin, BaseEstimator):
    """A transformer that chooses its own precision, which is float32 for readings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class Imputer(Transformer):
    """A transformer that takes empty cells."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class TwoClassMixin:
    """For an estimator that is fitted on exactly two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def as_features(X: np.ndarray) -> np.ndarray:
    """(samples, features) in float32; signals are flattened."""
    return np.asarray(X, np.float32).reshape(len(X), -1)


def as_signals(X: np.ndarray) -> np.ndarray:
    """X as finite float32 (samples, steps, sensors)."""
    signals = check_array(X, dtype=np.float32, allow_nd=True)
    if signals.ndim != 3:
        raise ValueError(f"expected (samples, steps, sensors), got shape {signals.shape}")
    return signals


def validated(estimator: BaseEstimator, X: Any, fitting: bool = False, **options: Any) -> Any:
    """X in float32 and in its own shape. Unless `fitting`, it must be like the training data."""
    if not fitting:
        check_is_fitted(estimator)
    usual: dict[str, Any] = {"dtype": np.float32, "allow_nd": True}
    if get_tags(estimator).input_tags.allow_nan:
        usual["ensure_all_finite"] = "allow-nan"
    return validate_data(estimator, X, reset=fitting, **(usual | options))


def features_of(estimator: BaseEstimator, X: Any, fitting: bool = False) -> np.ndarray:
    return as_features(validated(estimator, X, fitting))


def labelled(estimator: BaseEstimator, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Validated training data: X, the sorted classes, and each sample's index among them."""
    X, y = validated(estimator, X, fitting=True, y=y)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has only one class")
    return X, classes, labels
