"""The permutation test and the learning curve, which refit many times and so run on request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from device.messages import Message, sentences
from engine.base.progress import Progress
from engine.checks.check import Check, CheckKind, p_text
from engine.datasets.task import Task
from engine.estimators.numerics import one_thread
from engine.estimators.sampling import draw_subjects, strata
from engine.methods.registry import method_title
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.metrics import RATES
from engine.studies.runner import Work, fit_split
from engine.studies.splits import Scheme, Split, folds, make_splits
from engine.studies.workers import Workers, run_each

_FOLDS = 3
_LEVEL = 0.02
_SHARES, _REPEATS = (0.25, 0.5, 0.75, 1.0), 4


def _shuffled(y: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A subject's samples take another subject's class together. Where one subject has several
    classes, those are shuffled among its own samples."""
    first = np.unique(groups, return_index=True)[1]
    mixed = np.isin(groups, groups[y != y[first][groups]])
    pure = np.flatnonzero(~mixed[first])
    classes = y[first]
    classes[pure] = classes[rng.permutation(pure)]
    result, rows = classes[groups], np.flatnonzero(mixed)
    result[rows[np.argsort(groups[rows], kind="stable")]] = y[
        rows[np.lexsort((rng.random(len(rows)), groups[rows]))]
    ]
    return result


@dataclass(frozen=True)
class _Trial:
    number: int
    shuffled: bool = False
    share: float = 1.0
    """Of the training subjects."""
    splits: Sequence[Split] = ()
    """None for random folds."""


def _accuracy(work: Work, trial: _Trial) -> tuple[float, float]:
    """Of one validation: its balanced accuracy, and the mean count of training subjects."""
    data, rng = work.data, np.random.default_rng([work.design.seed, trial.number])
    groups, y = data.groups, _shuffled(data.y, data.groups, rng) if trial.shuffled else data.y
    work, calls, sizes = replace(work, data=replace(data, y=y)), [], []
    splits = trial.splits or [
        Split.testing(np.flatnonzero(test), groups)
        for test in folds(y, groups, _FOLDS, int(rng.integers(2**31)))
    ]
    with one_thread():
        for split in splits:
            train, test = split.train, split.test
            if trial.share < 1:
                least = 2 / max(int(np.bincount(strata(y[train], groups[train])[1]).min()), 2)
                train = train[draw_subjects(y[train], groups[train], max(trial.share, least), rng)]
            if np.ptp(y[train]):
                fitter, chosen = fit_split(work, trial.number, Split("", train, test))
                calls.append(fitter.fit(*chosen.popitem()).predict()[0])
            else:  # a shuffle can leave an early step with one class
                calls.append(np.full(len(test), y[train[0]]))
            sizes.append(len(np.unique(groups[train])))
    truth = y[np.concatenate([split.test for split in splits])]
    right = np.concatenate(calls) == truth
    return float(np.mean([right[truth == c].mean() for c in set(truth)])), float(np.mean(sizes))


def _keeps_its_splits(design: Design) -> bool:
    """Random folds would mix the batches or datasets that the study keeps apart."""
    return design.validation.scheme in (Scheme.COLUMN, Scheme.FORWARD, Scheme.SECOND_DATASET)


def _run(
    task: Task, design: Design, trials: list[_Trial], jobs: Workers, progress: Progress
) -> np.ndarray:
    if _keeps_its_splits(design):
        splits = [replace(s, name="") for s in make_splits(task, design.validation, design.seed)]
        trials = [replace(trial, splits=splits) for trial in trials]
    done = dict(run_each(_accuracy, Work(Data.of(task), design), trials, jobs, progress))
    return np.array([done[place] for place in range(len(trials))])


def permutation_test(
    task: Task, design: Design, count: int, jobs: Workers, progress: Progress
) -> Check:
    """Of the design's one method."""
    progress.begin(Message("checks.shuffling"), count + 1)
    trials = [_Trial(number, shuffled=number > 0) for number in range(count + 1)]
    true, *chance = _run(task, design, trials, jobs, progress)[:, 0].tolist()
    matched = sum(accuracy >= true - 1e-12 for accuracy in chance)
    p, (method,) = (matched + 1) / (count + 1), design.methods
    name = method_title(method)
    text = sentences(
        Message("checks.on_own_splits", method=name, accuracy=true)
        if _keeps_its_splits(design)
        else Message("checks.on_random_folds", folds=_FOLDS, method=name, accuracy=true),
        Message("checks.shuffled", mean=np.mean(chance), matched=matched, count=count, p=p_text(p)),
        Message("checks.nothing_learned") if p > 0.05 else None,
    )
    figures = {"method": method, "balanced_accuracy": true, "shuffled": chance, "p": p}
    return Check(CheckKind.PERMUTATION, text, p > 0.05, figures)


def learning_curve(task: Task, design: Design, jobs: Workers, progress: Progress) -> Check:
    trials = [_Trial(repeat, share=share) for share in _SHARES for repeat in range(_REPEATS)]
    progress.begin(Message("checks.title.learning_curve"), len(trials))
    runs = _run(task, design, trials, jobs, progress).reshape(len(_SHARES), _REPEATS, 2)
    (accuracies, subjects), spreads = runs.mean(1).T, runs[..., 0].std(1, ddof=1)
    (method,), gain = design.methods, accuracies[-1] - accuracies[1]
    noise = 2 * np.sqrt((spreads[[1, -1]] ** 2).sum() / _REPEATS)
    if accuracies[-1] < 1 / len(task.classes) + 1 / np.sqrt(subjects[-1]):
        outlook = Message("checks.curve_near_chance")
    elif gain > max(noise, _LEVEL):
        outlook = Message("checks.curve_rising")
    elif abs(gain) <= _LEVEL and noise <= 2 * _LEVEL:
        outlook = Message("checks.curve_level")
    else:
        outlook = Message("checks.curve_noisy")
    course = Message(
        "checks.learning_curve",
        method=method_title(method),
        first=accuracies[1],
        fewer=subjects[1],
        last=accuracies[-1],
        more=subjects[-1],
    )
    headings = [Message("checks.heading.training_subjects"), RATES["balanced_accuracy"]]
    rows = [
        [f"{n:.0f}", f"{a:.1%} ± {100 * s:.1f}"]
        for n, a, s in zip(subjects, accuracies, spreads, strict=True)
    ]
    figures = {
        "method": method,
        "subjects": subjects.tolist(),
        "balanced_accuracy": accuracies.tolist(),
    }
    return Check(
        CheckKind.LEARNING_CURVE, sentences(course, outlook), False, figures, [headings, *rows]
    )
