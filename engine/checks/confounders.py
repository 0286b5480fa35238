"""How well the class can be told without the sample: from who, when, where, and the air before."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import norm
from sklearn.tree import DecisionTreeClassifier

from engine.checks.check import Check, p_text
from engine.checks.columns import bond, columns_of
from engine.datasets.dataset import Kind
from engine.datasets.recording_file import is_climate
from engine.datasets.task import Task
from engine.learners.ridge import ShrinkageLDA
from engine.numerics import resampled, spaced_rows
from engine.sampling import strata
from engine.spectra.axis import MATRIX_REGION_END
from engine.studies.splits import Split, folds
from engine.words import listed

_MOST_SPLITS = 20
_FALSE_ALARMS = 0.02
_TESTED_SHARE = 0.75
_NOTABLE_LEAD = 0.15
_MOST_POINTS = 1000
_USUAL = {"age": r"(?<![a-z])age|年龄", "sex": "sex|gender|性别", "smoking": "smok|pack|吸烟"}


def _candidates(task: Task) -> Iterator[tuple[str, np.ndarray, bool, float]]:
    """A name, its features, whether they are quantities, and the p-value of a direct test, or 1."""
    dataset = task.dataset
    for column in columns_of(task):
        if column.is_circumstance:
            yield column.name, column.features(), column.is_quantity, bond(column, task)
    if dataset.grid:
        for place, name in enumerate(dataset.columns):
            if is_climate(name):
                yield (
                    f"the {name} sensor",
                    resampled(dataset.values[:, 1:, [place]], 6)[..., 0],
                    True,
                    1.0,
                )
        yield "the readings before exposure", dataset.values[:, 0], True, 1.0
    # A spectrum that ends soon after that region is one of small molecules, which belong there.
    if dataset.kind is Kind.SPECTRA and dataset.axis[-1] > 5 * MATRIX_REGION_END:
        low = np.flatnonzero(dataset.axis < MATRIX_REGION_END)
        if len(low):
            points = np.nan_to_num(dataset.values[:, low[spaced_rows(len(low), _MOST_POINTS)]])
            yield f"the matrix region below m/z {MATRIX_REGION_END:,}", points, True, 1.0


def _telling_splits(task: Task, splits: Sequence[Split]) -> Sequence[Split]:
    """The study's own, unless they test so few subjects that much would go unnoticed."""
    splits = splits[:_MOST_SPLITS]
    tested = np.unique(task.groups[np.concatenate([split.test for split in splits])])
    if len(tested) >= _TESTED_SHARE * len(np.unique(task.groups)):
        return splits
    count = min(5, np.bincount(strata(task.y, task.groups)[1]).max())
    tests = folds(task.y, task.groups, count, seed=0)
    return [Split("", np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def _recalls(
    features: np.ndarray, linear: bool, task: Task, splits: Sequence[Split]
) -> tuple[float, float]:
    """Balanced accuracy on held-out subjects, and the p-value of that under chance."""
    y, rows, calls = task.y, np.concatenate([split.test for split in splits]), []
    for split in splits:
        train = split.train
        if not linear:
            tree = DecisionTreeClassifier(
                max_leaf_nodes=3 * len(task.classes),
                min_weight_fraction_leaf=0.06,
                class_weight="balanced",
                random_state=0,
            )
            model = tree.fit(features[train], y[train])
        else:
            model = ShrinkageLDA().fit(features[train], y[train], task.groups[train])
        calls.append(model.predict(features[split.test]))
    right, tested = np.concatenate(calls) == y[rows], np.unique(y[rows])
    accuracy, chance = (
        np.mean([right[y[rows] == label].mean() for label in tested]),
        1 / len(task.classes),
    )
    subjects = np.array([len(np.unique(task.groups[rows][y[rows] == label])) for label in tested])
    # Held-out calls share their training data, which widens their spread under chance.
    error = 1.2 * np.sqrt(chance * (1 - chance) * (1 / subjects).sum()) / len(tested)
    return float(accuracy), float(norm.sf((accuracy - chance) / error))


def confounders(task: Task, splits: Sequence[Split], title: str, own_accuracy: float) -> Check:
    """`title` and `own_accuracy` are those of the method that they are set beside."""
    found, splits = {}, _telling_splits(task, splits)
    for name, features, linear, direct in _candidates(task):
        accuracy, p = _recalls(features, linear, task, splits)
        found[name] = accuracy, min(p, direct)
    others = [column.name for column in columns_of(task) if not column.is_circumstance]
    passed_over = f" Not taken for a circumstance: {listed(others, 8)}." * bool(others)
    if not found:
        return Check(
            "confounders",
            "No column is named like age, sex, smoking, date, batch or operator, so none could be "
            f"ruled out.{passed_over}",
        )
    chance = f"Chance is {1 / len(task.classes):.0%}, and {title} reaches {own_accuracy:.0%}."
    telling = {
        name: accuracy for name, (accuracy, p) in found.items() if p < _FALSE_ALARMS / len(found)
    }
    nearest = max(found, key=lambda name: found[name][0])
    text = f"No difference between the classes shows in {listed(found, 12)}. {chance}"
    if (accuracy := found[nearest][0]) > 1 / len(task.classes) + _NOTABLE_LEAD:
        text = (
            f"From {nearest} alone the balanced accuracy is {accuracy:.0%}, but so few subjects "
            f"cannot tell that from luck. {chance} Examined: {listed(found, 12)}."
        )
    unknown = [name for name, sign in _USUAL.items() if not re.search(sign, str([*found]).lower())]
    passed_over = f" Unknown or the same for all: {listed(unknown)}." * bool(unknown) + passed_over
    if telling:
        each = listed((f"{name} ({accuracy:.0%})" for name, accuracy in telling.items()), 12)
        text = (
            f"The classes differ in {each}; in brackets is the balanced accuracy from that alone. "
            f"{chance} Part of its figure may be owed to this, and not to the sample."
        )
    rows = [[name, f"{accuracy:.1%}", p_text(p)] for name, (accuracy, p) in found.items()]
    figures = {
        "balanced_accuracy": {name: accuracy for name, (accuracy, _) in found.items()},
        "differing": list(telling),
        "method": own_accuracy,
    }
    return Check(
        "confounders",
        text + passed_over,
        bool(telling),
        figures,
        [["From this alone", "Balanced accuracy", "Unrelated to the class"], *rows],
    )
