"""Fits pipelines on one training part, each shared step once."""

import time
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from engine.datasets.dataset import Kind
from engine.datasets.task import Task
from engine.estimators.committees.committee import classify
from engine.estimators.sampling import pruning_part
from engine.methods.pipelines import build_steps
from engine.methods.settings import Settings


@dataclass(frozen=True, eq=False)
class Data:
    """A task as a worker gets it: arrays and codes, never names."""

    kind: Kind
    values: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    axis: np.ndarray

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.dataset.kind, task.dataset.values, task.y, task.groups, task.dataset.axis)

    @property
    def class_count(self) -> int:
        return int(self.y.max()) + 1


@dataclass(eq=False)
class Stage:
    """A fitted step with its output, or the input where `step` is None."""

    step: BaseEstimator
    train: np.ndarray
    test: np.ndarray
    axis: np.ndarray
    """The m/z or place of each column, as far as the preprocessing goes."""
    seconds: float = 0.0
    gives_features: bool = True
    following: dict[str, Stage] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Fitted:
    """One method's stages, from the input to the classifier."""

    stages: list[Stage]
    class_count: int

    @property
    def pipeline(self) -> Pipeline:
        return make_pipeline(*(stage.step for stage in self.stages[1:]))

    @property
    def classifier(self) -> BaseEstimator:
        return self.stages[-1].step

    @property
    def features(self) -> Stage:
        """The stage whose output the trees, the discriminant or the classifier work on."""
        return next(stage for stage in reversed(self.stages[:-1]) if stage.gives_features)

    @property
    def selection(self) -> Stage | None:
        """The stage that selects features, if one does."""
        return next((stage for stage in self.stages if hasattr(stage.step, "selected_")), None)

    @property
    def feature_count(self) -> int:
        if stage := self.selection:
            return len(stage.step.selected_)
        return int(getattr(self.classifier, "feature_count_", [self.features.train[0].size])[0])

    @property
    def threshold(self) -> float:
        """Of two classes, the score from which the second is called."""
        return float(getattr(self.classifier, "threshold", 0.5))

    @property
    def seconds(self) -> float:
        """What this method would have taken alone."""
        return sum(stage.seconds for stage in self.stages)

    def predict(self) -> tuple[np.ndarray, np.ndarray]:
        """The test part's classes, and its scores for every class of the study."""
        inputs = self.stages[-2].test
        scores = np.zeros((len(inputs), self.class_count))
        labels, scores[:, self.classifier.classes_], _ = classify(self.classifier, inputs)
        return labels, scores


class Fitter:
    """Fits methods on one split. No step is fitted on the test part, or gets its labels."""

    def __init__(self, data: Data, train: np.ndarray, test: np.ndarray, seed: int) -> None:
        self._data, self._seed = data, seed
        self._y, groups = data.y[train], data.groups[train]
        pruning = pruning_part(self._y, groups, np.random.default_rng(seed))
        self._fit_parameters = {"pruning": pruning, "groups": groups}
        self._input = Stage(None, data.values[train], data.values[test], data.axis)

    def fit(self, method: str, settings: Settings) -> Fitted:
        stages = [self._input]
        settings = settings | {"pos_label": 1 if self._data.class_count == 2 else None}
        for step, estimator in build_steps(method, self._data.kind, settings, self._seed).items():
            key, before = f"{step.storage_name} {estimator.get_params()}", stages[-1]
            if key not in before.following:
                before.following[key] = self._fit_step(estimator, before, step.gives_features)
            stages.append(before.following[key])
        return Fitted(stages, self._data.class_count)

    def _fit_step(self, step: BaseEstimator, before: Stage, gives_features: bool) -> Stage:
        began = time.perf_counter()
        offered = self._fit_parameters | {"mz": before.axis}
        step.fit(
            before.train,
            self._y,
            **{k: v for k, v in offered.items() if has_fit_parameter(step, k)},
        )
        train, test = (
            part if is_classifier(step) or not len(part) else step.transform(part)
            for part in (before.train, before.test)
        )
        axis, seconds = getattr(step, "mz_", before.axis), time.perf_counter() - began
        return Stage(step, train, test, axis, seconds, gives_features)
