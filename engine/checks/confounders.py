"""How well the class can be told without the sample: from who, when, where, and the air before."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import norm
from sklearn.tree import DecisionTreeClassifier

from device.messages import listed
from engine.checks.check import Check, p_text
from engine.checks.columns import Column, bond, columns_of, one_each
from engine.datasets.dataset import Kind
from engine.datasets.io.recording_file import is_climate
from engine.datasets.task import Task
from engine.estimators.committees.ridge import ShrinkageLDA
from engine.estimators.numerics import resampled, spaced_rows
from engine.estimators.sampling import strata
from engine.signals.mz_axis import MATRIX_REGION_END, has_matrix_region
from engine.studies.splits import Split, folds

_MOST_SPLITS = 20
_FALSE_ALARMS = 0.02
_TESTED_SHARE = 0.75
_NOTABLE_LEAD = 0.15
_MOST_POINTS = 1000
_FEWEST_KNOWN, _KNOWN_SHARE = 3, 0.5
_MOST_COLUMNS = 100
_USUAL = {"age": r"(?<![a-z])age|年龄", "sex": "sex|gender|性别", "smoking": "smok|pack|吸烟"}


def _is_well_known(column: Column, task: Task, rows: np.ndarray, share: float) -> bool:
    """For that share of the subjects, and for a few in two classes at least."""
    known = np.bincount(task.y[rows], column.known[rows])
    return bool(np.sort(known)[-2] >= _FEWEST_KNOWN and known.sum() >= share * len(rows))


def _candidates(task: Task, columns: list[Column]) -> Iterator[tuple[str, np.ndarray, bool, float]]:
    """A name, its features, whether they are quantities, and the p-value of a direct test, or 1."""
    dataset, rows = task.dataset, one_each(task)
    for column in columns:
        if _is_well_known(column, task, rows, 0):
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
    if dataset.kind is Kind.SPECTRA and has_matrix_region(dataset.axis):
        low = np.flatnonzero(dataset.axis < MATRIX_REGION_END)
        points = np.nan_to_num(dataset.values[:, low[spaced_rows(len(low), _MOST_POINTS)]])
        yield f"the matrix region below m/z {MATRIX_REGION_END:,}", points, True, 1.0


def _telling_splits(task: Task, splits: Sequence[Split]) -> Sequence[Split]:
    """The study's own, unless they test so few subjects that much would go unnoticed."""
    splits = splits[:_MOST_SPLITS]
    tested = np.unique(task.groups[np.concatenate([split.test for split in splits])])
    if len(tested) >= _TESTED_SHARE * len(np.unique(task.groups)):
        return splits
    count = min(5, int(np.bincount(strata(task.y, task.groups)[1]).max()))
    tests = folds(task.y, task.groups, count, seed=0)
    return [Split.testing(np.flatnonzero(test), task.groups) for test in tests]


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


def _verdict(accuracies: dict[str, float], differing: list[str], chance: float) -> str:
    def each(names: list[str]) -> str:
        return listed((f"{name} ({accuracies[name]:.0%})" for name in names), 12)

    doubtful = [
        name
        for name, accuracy in accuracies.items()
        if accuracy > chance + _NOTABLE_LEAD and name not in differing
    ]
    if not differing and not doubtful:
        return f"No difference between the classes shows in {listed(accuracies, 12)}."
    sentences = [
        f"The classes differ in {each(differing)}, which may flatter any method." * bool(differing),
        f"The classes may differ in {each(doubtful)}: too few subjects to tell." * bool(doubtful),
        "In brackets is the balanced accuracy from that alone.",
    ]
    return " ".join(filter(None, sentences))


def confounders(task: Task, splits: Sequence[Split], title: str, own_accuracy: float) -> Check:
    """`title` and `own_accuracy` are those of the method that they are set beside."""
    accuracies, p_values, splits = {}, {}, _telling_splits(task, splits)
    columns = [column for column in columns_of(task) if not column.is_identifier]
    consequences = [column.name for column in columns if column.follows_from(task.y)]
    columns = [column for column in columns if column.name not in consequences]
    for name, features, linear, direct in _candidates(task, columns[:_MOST_COLUMNS]):
        accuracies[name], p = _recalls(features, linear, task, splits)
        p_values[name] = min(p, direct)
    differing = [name for name, p in p_values.items() if p < _FALSE_ALARMS / len(p_values)]
    rows_each = one_each(task)
    sparse = [
        column
        for column in columns
        if column.name not in differing
        and not _is_well_known(column, task, rows_each, _KNOWN_SHARE)
    ]
    for column in sparse:
        accuracies.pop(column.name, None)
        p_values.pop(column.name, None)
    chance, names = 1 / len(task.classes), " ".join(column.name for column in columns).lower()
    unknown = [name for name, sign in _USUAL.items() if not re.search(sign, names)]
    unchecked = [
        *(
            f"{c.name} (known for {c.known[rows_each].sum():,} of {len(rows_each):,})"
            for c in sparse
        ),
        *(column.name for column in columns[_MOST_COLUMNS:]),
    ]
    sentences = [
        f"{_verdict(accuracies, differing, chance)} Chance is {chance:.0%}, and {title} reaches "
        f"{own_accuracy:.0%}."
        if accuracies
        else "No confounder could be ruled out.",
        f"These could not be checked: {listed(unchecked, 8)}." * bool(unchecked),
        f"Unknown or the same for all: {listed(unknown)}." * bool(unknown),
        f"Taken to follow from the class: {listed(consequences, 8)}." * bool(consequences),
    ]
    rows = [[name, f"{accuracies[name]:.1%}", p_text(p)] for name, p in p_values.items()]
    return Check(
        "confounders",
        " ".join(filter(None, sentences)),
        bool(differing),
        {"balanced_accuracy": accuracies, "differing": differing, "method": own_accuracy},
        [["From this alone", "Balanced accuracy", "Unrelated to the class"], *rows] if rows else [],
    )
