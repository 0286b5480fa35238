"""Validation schemes. In each, a subject's samples stay on one side of a split."""

__lazy_modules__ = ["sklearn.model_selection"]

import warnings
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from sklearn.model_selection import StratifiedKFold

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import describe_classes, fold, natural_order
from engine.datasets.task import Task
from engine.estimators.sampling import draw_subjects, strata
from engine.studies.forward import ForwardPlan, plan_forward

MAX_SPLITS = 5000
FEWEST_SUBJECTS = 3
"""Of each class: one to train on, one to prune with, one to test."""
_TEST_SHARE = 0.1


class Scheme(StrEnum):
    RANDOM = "random"
    FOLDS = "folds"
    SHUFFLED_FOLDS = "shuffled folds"
    COLUMN = "column"
    FORWARD = "forward"
    SECOND_DATASET = "second dataset"


@dataclass(frozen=True)
class Validation:
    """A scheme with its number of splits or folds, or its column."""

    scheme: Scheme = Scheme.RANDOM
    count: int = 50
    column: str | None = None

    def describe(self) -> str:
        return {
            Scheme.RANDOM: Message("studies.scheme.random", count=self.count),
            Scheme.FOLDS: Message("studies.scheme.folds", count=self.count),
            Scheme.SHUFFLED_FOLDS: Message("studies.scheme.shuffled_folds", count=self.count),
            Scheme.COLUMN: Message("studies.scheme.column", column=self.column),
            Scheme.FORWARD: Message("studies.scheme.forward", column=self.column),
            Scheme.SECOND_DATASET: Message("studies.scheme.second_dataset"),
        }[self.scheme]


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray
    """Row numbers; the pruning part is drawn from these."""
    test: np.ndarray

    @classmethod
    def testing(cls, rows: np.ndarray, groups: np.ndarray, name: str = "") -> Self:
        """Whoever is tested is not trained on, even from another day or dataset."""
        return cls(name, np.flatnonzero(~np.isin(groups, groups[rows])), rows)


def folds(
    y: np.ndarray, groups: np.ndarray, count: int, seed: int | None = None
) -> list[np.ndarray]:
    """A test mask for each fold: in file order, or with a seed shuffled."""
    group, stratum = strata(y, groups)
    if count > np.bincount(stratum).max():
        raise UserError(Message("studies.too_many_folds", count=count))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        parts = StratifiedKFold(count, shuffle=seed is not None, random_state=seed)
        return [np.isin(group, test) for _, test in parts.split(stratum, stratum)]


def forward_plan(task: Task, validation: Validation) -> ForwardPlan | None:
    if validation.scheme is not Scheme.FORWARD:
        return None
    return plan_forward(task, _title(task, validation.column or ""))


def check_class_sizes(task: Task) -> None:
    for label, name in enumerate(task.classes):
        if (subjects := len(np.unique(task.groups[task.y == label]))) < FEWEST_SUBJECTS:
            raise UserError(
                Message("studies.small_class", name=name, count=subjects, fewest=FEWEST_SUBJECTS)
            )


def make_splits(task: Task, validation: Validation, seed: int) -> list[Split]:
    y, groups = task.y, task.groups
    check_class_sizes(task)
    if plan := forward_plan(task, validation):
        return [Split(step.name, step.train, step.test) for step in plan.steps]
    tests = _test_masks(task, validation, seed)
    splits = [Split.testing(np.flatnonzero(test), groups, name) for name, test in tests.items()]
    for split in splits:
        trained = [
            len(np.unique(groups[split.train][y[split.train] == c])) for c in range(y.max() + 1)
        ]
        if np.count_nonzero(trained) < 2 or max(trained) < 2 or not len(split.test):
            left = describe_classes(dict(zip(task.classes, trained, strict=True)), None)
            raise UserError(Message("studies.small_split", name=split.name, left=left))
    return splits


def _test_masks(task: Task, validation: Validation, seed: int) -> dict[str, np.ndarray]:
    y, groups, count = task.y, task.groups, validation.count
    if validation.scheme is Scheme.SECOND_DATASET:
        return {"1": np.array([sample.held_out for sample in task.dataset.samples])}
    if validation.scheme is Scheme.COLUMN:
        values = _column(task, validation.column or "")
        return {value: values == value for value in sorted(set(values.tolist()), key=natural_order)}
    fewest = 1 if validation.scheme is Scheme.RANDOM else 2
    if not fewest <= count <= MAX_SPLITS:
        raise UserError(Message("studies.split_count", fewest=fewest, most=MAX_SPLITS))
    if validation.scheme is Scheme.RANDOM:
        generators = (np.random.default_rng([seed, number]) for number in range(count))
        masks = [draw_subjects(y, groups, _TEST_SHARE, rng) for rng in generators]
    else:
        masks = folds(
            y, groups, count, seed if validation.scheme is Scheme.SHUFFLED_FOLDS else None
        )
    return {str(number): mask for number, mask in enumerate(masks, 1)}


def _title(task: Task, name: str) -> str:
    dataset = task.dataset
    title = next((c for c in dataset.metadata_columns if fold(c) == fold(name)), None)
    if title is None:
        raise UserError(
            Message("studies.no_column", name=name, columns=listed(dataset.metadata_columns, 30))
        )
    return title


def _column(task: Task, name: str) -> np.ndarray:
    dataset, title = task.dataset, _title(task, name)
    if empty := [sample.name for sample in dataset.samples if not sample.metadata.get(title)]:
        raise UserError(Message("studies.empty_column", column=title, samples=listed(empty)))
    return np.array([sample.metadata[title] for sample in dataset.samples])
