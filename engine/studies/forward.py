"""Forward validation: each step in time is tested by a model of the steps before it."""

from dataclasses import dataclass

import numpy as np

from device.errors import UserError
from device.messages import Message, listed, sentences
from engine.datasets.task import Task
from engine.studies.time_order import in_time_order

THROUGH = ".."
"""Between the first and the last value in a step's name."""
_FEW_VALUES, _MANY_VALUES, _SUBJECTS_OF_A_VALUE = 12, 50, 5
_MOST_STEPS, _FEWEST_STEPS, _SUBJECTS_OF_A_STEP = 10, 3, 10
_FEWEST_TO_TRAIN = 2
"""Subjects, in each of two classes: one to train on, and one to prune with."""


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class ForwardPlan:
    steps: list[Step]
    """Those that are tested, earliest first."""
    notes: list[str]


def _grouped(sizes: np.ndarray, subjects: int) -> np.ndarray:
    """Each value's step. Many values, or thin ones, make consecutive steps of about one size."""
    count = len(sizes)
    if count <= _FEW_VALUES or count <= min(_MANY_VALUES, subjects / _SUBJECTS_OF_A_VALUE):
        return np.arange(count)
    steps = np.clip(subjects // _SUBJECTS_OF_A_STEP, _FEWEST_STEPS, _MOST_STEPS)
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    return np.unique((middles * steps).astype(int), return_inverse=True)[1]


def _can_train(task: Task, rows: np.ndarray) -> bool:
    subjects = (len(set(task.groups[rows][task.y[rows] == c])) for c in range(len(task.classes)))
    return sum(count >= _FEWEST_TO_TRAIN for count in subjects) > 1


def _timeline(task: Task, column: str) -> tuple[list[str], np.ndarray, list[str]]:
    """The steps' names; each sample's step, or -1 for an empty cell; and notes."""
    samples, notes = task.dataset.samples, list[str]()
    texts = [sample.metadata.get(column, "") for sample in samples]
    points = in_time_order(filter(None, texts), column) if any(texts) else {}
    if len(points) < 2:
        raise UserError(Message("studies.forward.one_value", column=column))
    places = {text: place for place, own in enumerate(points.values()) for text in own}
    place = np.array([places.get(text, -1) for text in texts])
    if empty := [samples[row].name for row in np.flatnonzero(place < 0)]:
        notes.append(
            Message("studies.forward.empty", column=column, names=listed(empty), count=len(empty))
        )
    step = _grouped(np.bincount(place[place >= 0]), len(set(task.groups[place >= 0])))
    values = np.array(list(points))
    names = [THROUGH.join(dict.fromkeys(values[step == n][[0, -1]])) for n in range(step[-1] + 1)]
    if len(names) < len(values):
        notes.append(
            Message("studies.forward.grouped", values=len(values), column=column, count=len(names))
        )
    notes.append(Message("studies.forward.order", steps=listed(names, _MANY_VALUES)))
    return names, np.where(place < 0, -1, step[place]), notes


def plan_forward(task: Task, column: str) -> ForwardPlan:
    names, when, notes = _timeline(task, column)
    steps, skipped, unseen, returning = [], [], [], 0
    for number, name in enumerate(names[1:], 1):
        test, earlier = np.flatnonzero(when == number), (when >= 0) & (when < number)
        train = np.flatnonzero(earlier & ~np.isin(task.groups, task.groups[test]))
        if not _can_train(task, train):
            skipped.append(name)
            continue
        steps.append(Step(name, train, test))
        returning += bool(len(train) < earlier.sum())
        if new := [task.classes[c] for c in np.setdiff1d(task.y[test], task.y[train])]:
            unseen.append(Message("studies.forward.unseen_class", name=name, classes=listed(new)))
    why = Message("studies.forward.needs", fewest=_FEWEST_TO_TRAIN)
    if not steps:
        raise UserError(sentences(Message("studies.forward.no_step", column=column), why))
    if skipped:
        notes.append(
            sentences(
                Message("studies.forward.skipped", names=listed(skipped, 12), count=len(skipped)),
                why,
            )
        )
    if returning:
        notes.append(Message("studies.forward.returning", count=returning))
    return ForwardPlan(steps, notes + unseen)
