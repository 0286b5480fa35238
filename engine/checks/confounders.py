"""The check for confounders: how well metadata, climate and the air before tell the class."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import norm
from sklearn.tree import DecisionTreeClassifier

from device.messages import Message, listed, sentences
from engine.checks.association import association, subject_rows
from engine.checks.check import Check, CheckKind, p_text
from engine.datasets.dataset import Kind
from engine.datasets.io.recording_file import is_climate
from engine.datasets.task import Task
from engine.estimators.committees.ridge import ShrinkageLDA
from engine.estimators.numerics import resampled, spaced_rows
from engine.estimators.sampling import strata
from engine.signals.mz_axis import MATRIX_REGION_END, has_matrix_region
from engine.studies.metadata import Column, columns_of
from engine.studies.metrics import RATES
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
    dataset, rows = task.dataset, subject_rows(task)
    for column in columns:
        if _is_well_known(column, task, rows, 0):
            yield column.name, column.features(), column.is_quantity, association(column, task)
    if dataset.grid:
        for place, name in enumerate(dataset.columns):
            if is_climate(name):
                course = resampled(dataset.values[:, 1:, [place]], 6)[..., 0]
                yield Message("checks.climate_sensor", name=name), course, True, 1.0
        yield Message("checks.before_exposure"), dataset.values[:, 0], True, 1.0
    if dataset.kind is Kind.SPECTRA and has_matrix_region(dataset.axis):
        low = np.flatnonzero(dataset.axis < MATRIX_REGION_END)
        points = np.nan_to_num(dataset.values[:, low[spaced_rows(len(low), _MOST_POINTS)]])
        yield Message("checks.matrix_region", end=MATRIX_REGION_END), points, True, 1.0


def _splits_to_use(task: Task, splits: Sequence[Split]) -> Sequence[Split]:
    """The study's own, unless they test so few subjects that much would go unnoticed."""
    splits = splits[:_MOST_SPLITS]
    tested = np.unique(task.groups[np.concatenate([split.test for split in splits])])
    if len(tested) >= _TESTED_SHARE * len(np.unique(task.groups)):
        return splits
    count = min(5, int(np.bincount(strata(task.y, task.groups)[1]).max()))
    tests = folds(task.y, task.groups, count, seed=0)
    return [Split.testing(np.flatnonzero(test), task.groups) for test in tests]


def _held_out_accuracy(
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
    accuracy = np.mean([right[y[rows] == label].mean() for label in tested])
    chance = 1 / len(task.classes)
    subjects = np.array([len(np.unique(task.groups[rows][y[rows] == label])) for label in tested])
    # Held-out calls share their training data, which widens their spread under chance.
    error = 1.2 * np.sqrt(chance * (1 - chance) * (1 / subjects).sum()) / len(tested)
    return float(accuracy), float(norm.sf((accuracy - chance) / error))


def _verdict(accuracies: dict[str, float], differing: list[str], chance: float) -> str:
    def each(names: list[str]) -> str:
        return listed(
            (Message("checks.with_accuracy", name=n, accuracy=accuracies[n]) for n in names), 12
        )

    doubtful = [
        name
        for name, accuracy in accuracies.items()
        if accuracy > chance + _NOTABLE_LEAD and name not in differing
    ]
    if not differing and not doubtful:
        return Message("checks.no_confounder", names=listed(accuracies, 12))
    return sentences(
        each(differing) and Message("checks.confounded", names=each(differing)),
        each(doubtful) and Message("checks.maybe_confounded", names=each(doubtful)),
        Message("checks.accuracy_in_brackets"),
    )


def confounders(task: Task, splits: Sequence[Split], title: str, own_accuracy: float) -> Check:
    """`title` and `own_accuracy` are those of the method that they are set beside."""
    accuracies, p_values, splits = {}, {}, _splits_to_use(task, splits)
    subjects = task.dataset.subject_count
    columns = [
        c for c in columns_of(task) if c.numbers is not None or not c.is_nearly_unique(subjects)
    ]
    consequences = [column.name for column in columns if column.follows_from(task.y)]
    columns = [column for column in columns if column.name not in consequences]
    for name, features, linear, direct in _candidates(task, columns[:_MOST_COLUMNS]):
        accuracies[name], p = _held_out_accuracy(features, linear, task, splits)
        p_values[name] = min(p, direct)
    differing = [name for name, p in p_values.items() if p < _FALSE_ALARMS / len(p_values)]
    rows_each = subject_rows(task)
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
    unknown = [
        Message(f"checks.usual.{code}")
        for code, sign in _USUAL.items()
        if not re.search(sign, names)
    ]
    unchecked: list[str] = [
        Message(
            "checks.known_for", name=c.name, known=c.known[rows_each].sum(), total=len(rows_each)
        )
        for c in sparse
    ]
    unchecked += [column.name for column in columns[_MOST_COLUMNS:]]
    said: list[str] = [Message("checks.none_ruled_out")]
    if accuracies:
        own = f"{own_accuracy:.0%}"
        beside = Message("checks.beside_chance", chance=chance, method=title, accuracy=own)
        said = [_verdict(accuracies, differing, chance), beside]
    if unchecked:
        said.append(Message("checks.unchecked", names=listed(unchecked, 8)))
    if unknown:
        said.append(Message("checks.unknown", names=listed(unknown)))
    if consequences:
        said.append(Message("checks.consequences", names=listed(consequences, 8)))
    alone, unrelated = Message("checks.heading.alone"), Message("checks.heading.unrelated")
    rows = [[name, f"{accuracies[name]:.1%}", p_text(p)] for name, p in p_values.items()]
    figures = {"balanced_accuracy": accuracies, "differing": differing, "method": own_accuracy}
    table = [[alone, RATES["balanced_accuracy"], unrelated], *rows] if rows else []
    return Check(CheckKind.CONFOUNDERS, sentences(*said), bool(differing), figures, table)
