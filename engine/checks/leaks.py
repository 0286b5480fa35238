"""The checks for leakage: duplicates, features that give the label away, and lopsided gaps."""

import numpy as np
from scipy import stats

from device.messages import Message, listed, sentences
from engine.checks.association import association, independence, subject_rows
from engine.checks.check import SIGNIFICANT, Check, CheckKind
from engine.datasets.task import Task
from engine.studies.metadata import Column, columns_of

_GIVES_AWAY = 0.95
_FEATURE_GIVES_AWAY = 0.99
_FEW_VALUES = 8


def duplicates(task: Task) -> Check:
    samples, pairs = task.dataset.samples, task.duplicates
    if not pairs:
        return Check(CheckKind.DUPLICATES, Message("checks.no_duplicates"))
    clashes = sum(task.y[a] != task.y[b] for a, b in pairs)
    text: str = Message("checks.duplicates", count=len(pairs))
    if clashes:
        text = sentences(text, Message("checks.duplicates_clash", count=clashes))
    names = [f"{samples[a].name} = {samples[b].name}" for a, b in pairs[:200]]
    return Check(CheckKind.DUPLICATES, text, True, {"pairs": len(pairs)}, samples=names)


def _by_level(levels: np.ndarray, y: np.ndarray) -> float:
    """Balanced accuracy of calling each subject what the others of its level mostly are."""
    level = np.unique(levels, return_inverse=True)[1]
    own = np.eye(y.max() + 1)[y]
    others = (stats.contingency.crosstab(level, y).count[level] - own) / own.sum(0)
    right = (others.argmax(1) == y) & others.any(1)
    return float(np.mean(np.bincount(y, right) / np.bincount(y)))


def _by_threshold(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each feature's best balanced accuracy at one cut; for more classes, the least of any pair."""
    means = np.array([values[y == label].mean(0) for label in range(y.max() + 1)])
    scores = np.zeros(values.shape[1])
    # Sorting is slow on a whole spectrum, and only features with distant means can qualify.
    for feature in np.flatnonzero(np.ptp(means, axis=0) > 0.3 * values.std(0)):
        order = np.argsort(values[:, feature], kind="stable")
        cuts = np.diff(values[order, feature], append=np.inf) > 0
        below = (np.eye(len(means))[y[order]].cumsum(0) / np.bincount(y))[cuts]
        gaps = np.abs(below[:, :, None] - below[:, None]).max(0)
        scores[feature] = (1 + gaps[np.triu_indices(len(means), 1)].min()) / 2
    return scores


def _column_tells(column: Column, task: Task, rows: np.ndarray) -> bool:
    y = task.y[rows]
    score = _by_level(column.texts[rows], y)
    if column.numbers is not None:
        score = max(score, _by_threshold(column.features()[rows], y)[0])
    return score >= _GIVES_AWAY and association(column, task) < SIGNIFICANT


def _telling_features(task: Task, rows: np.ndarray) -> list[str]:
    if task.dataset.grid:
        return []
    values, y = np.nan_to_num(task.dataset.values[rows]), task.y[rows]
    tells = _by_threshold(values, y) >= _FEATURE_GIVES_AWAY
    for feature in range(values.shape[1]) if values.shape[1] < 1000 else ():
        few = len(np.unique(values[:, feature])) <= _FEW_VALUES  # a code, such as a stage
        tells[feature] |= few and _by_level(values[:, feature], y) >= _GIVES_AWAY
    return [
        task.dataset.columns[feature]
        for feature in np.flatnonzero(tells)
        if stats.kruskal(*(values[y == c, feature] for c in np.unique(y))).pvalue * len(tells)
        < 0.05
    ]


def giveaways(task: Task) -> Check:
    rows = subject_rows(task)
    columns = [c.name for c in columns_of(task) if _column_tells(c, task, rows)]
    features = _telling_features(task, rows)
    said = []
    if features:
        said.append(
            Message("checks.telling_features", names=listed(features, 10), count=len(features))
        )
    if columns:
        said.append(Message("checks.telling_columns", names=listed(columns, 10)))
    text = sentences(*said) or Message("checks.no_giveaway")
    return Check(CheckKind.GIVEAWAYS, text, bool(said), {"features": features, "columns": columns})


def missing_in_one_class(task: Task) -> Check:
    dataset, rows = task.dataset, subject_rows(task)
    names = np.array([sample.name for sample in dataset.samples])
    empty = {channel: np.isin(names, lacking) for channel, lacking in dataset.absent}
    if not dataset.grid:
        holes = np.isnan(dataset.values)
        empty |= {dataset.columns[n]: holes[:, n] for n in np.flatnonzero(holes.any(0))[:2000]}
    empty |= {c.name: c.texts == "" for c in columns_of(task) if c.is_circumstance}
    found: dict[tuple[str, str], list[str]] = {}
    for name, is_empty in empty.items():
        shares = np.bincount(task.y, is_empty) / np.bincount(task.y)
        lopsided = 1 in (np.count_nonzero(shares), np.count_nonzero(shares < 1))
        if lopsided and np.ptp(shares) > 0.2 and independence(is_empty[rows], task.y[rows]) < 0.01:
            only_empty = bool(np.count_nonzero(shares) == 1)
            label = task.classes[shares.argmax() if only_empty else shares.argmin()]
            found.setdefault(("empty" if only_empty else "filled", label), []).append(name)
    if not found:
        return Check(CheckKind.MISSING, Message("checks.nothing_missing"))
    said = [
        Message(f"checks.{state}_only_in", names=listed(names, 10), label=label)
        for (state, label), names in found.items()
    ]
    text = sentences(*said, Message("checks.recorded_otherwise"))
    return Check(
        CheckKind.MISSING, text, True, {"columns": [n for each in found.values() for n in each]}
    )
