"""Every step that takes a matrix, held to scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from engine.datasets.dataset import Kind
from engine.estimators.trees.pruners import PrunedEnsemble
from engine.methods.registry import METHODS

ON_MATRICES = {
    step.storage_name: step
    for method in METHODS.values()
    for kind in {Kind.SPECTRA, Kind.TABLE}.intersection(method.kinds)
    for step in method.steps_for(kind)
}


def cannot_apply(estimator):
    checks = {}
    if isinstance(estimator, PrunedEnsemble):
        checks["check_classifiers_train"] = "it gives real numbers, and X must be a pool's votes"
    if "pos_label" in estimator.get_params():
        checks["check_classifiers_classes"] = "its classes are words, and pos_label is not one"
    return checks


@pytest.mark.soak
@pytest.mark.parametrize("name", sorted(ON_MATRICES))
def test_it_passes_check_estimator(name):
    estimator = ON_MATRICES[name].estimator()
    results = check_estimator(
        estimator, expected_failed_checks=cannot_apply(estimator), on_skip=None, on_fail=None
    )
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed and sum(r["status"] == "passed" for r in results) > 30
