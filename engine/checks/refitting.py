"""The checks that fit a method many times over, and so run on request."""

from dataclasses import replace

import numpy as np

from engine.checks.check import Check, p_text
from engine.datasets.task import Task
from engine.learners.pairwise import balancing_weights
from engine.numerics import one_thread
from engine.progress import Progress
from engine.sampling import draw_subjects, strata
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.names import method_title
from engine.studies.runner import Work, fit_split
from engine.studies.splits import Split, folds
from engine.studies.workers import Workers, run_each

_FOLDS = 3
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


def _accuracy(work: Work, trial: tuple[int, bool, float]) -> tuple[float, float]:
    """Of one cross-validation: its balanced accuracy, and the mean count of training subjects."""
    (number, shuffle, share), data = trial, work.data
    rng = np.random.default_rng([work.design.seed, number])
    y = _shuffled(data.y, data.groups, rng) if shuffle else data.y
    work, calls, sizes = replace(work, data=replace(data, y=y)), np.zeros_like(y), []
    with one_thread():
        for test in folds(y, data.groups, _FOLDS, int(rng.integers(2**31))):
            train = np.flatnonzero(~test)
            if share < 1:
                least = 2 / max(np.bincount(strata(y[train], data.groups[train])[1]).min(), 2)
                train = train[draw_subjects(y[train], data.groups[train], max(share, least), rng)]
            fitter, chosen = fit_split(work, number, Split("", train, np.flatnonzero(test)))
            calls[test] = fitter.fit(*chosen.popitem()).predict()[0]
            sizes.append(len(np.unique(data.groups[train])))
    return float(np.mean((calls == y) * balancing_weights(y))), float(np.mean(sizes))


def _run(
    task: Task,
    design: Design,
    trials: list[tuple[int, bool, float]],
    jobs: Workers,
    progress: Progress,
) -> np.ndarray:
    done = dict(run_each(_accuracy, Work(Data.of(task), design), trials, jobs, progress))
    return np.array([done[place] for place in range(len(trials))])


def permutation_test(
    task: Task, design: Design, count: int, jobs: Workers, progress: Progress
) -> Check:
    """Of the design's one method."""
    progress.begin("Shuffled labels", count + 1)
    true, *chance = _run(task, design, [(n, n > 0, 1.0) for n in range(count + 1)], jobs, progress)[
        :, 0
    ].tolist()
    matched = sum(accuracy >= true - 1e-12 for accuracy in chance)
    p, (method,) = (matched + 1) / (count + 1), design.methods
    text = (
        f"In {_FOLDS}-fold cross-validation {method_title(method)} reaches {true:.1%}. With the "
        "labels "
        f"shuffled among subjects it reaches {np.mean(chance):.1%} on average, and does as well in "
        f"{matched:,} of {count:,} shuffles ({p_text(p)})."
    )
    figures = {"method": method, "balanced_accuracy": true, "shuffled": chance, "p": p}
    return Check(
        "permutation", text + " It may have learned nothing." * (p > 0.05), p > 0.05, figures
    )


def learning_curve(task: Task, design: Design, jobs: Workers, progress: Progress) -> Check:
    trials = [(repeat, False, share) for share in _SHARES for repeat in range(_REPEATS)]
    progress.begin("Learning curve", len(trials))
    runs = _run(task, design, trials, jobs, progress).reshape(len(_SHARES), _REPEATS, 2)
    (accuracies, subjects), spreads = runs.mean(1).T, runs[..., 0].std(1, ddof=1)
    (method,), gain = design.methods, accuracies[-1] - accuracies[1]
    outlook = (
        "It is still rising, so more subjects should help."
        if gain > 0.02
        else "It has nearly levelled off."
    )
    text = (
        f"{method_title(method)} goes from {accuracies[1]:.1%} when trained on {subjects[1]:.0f} "
        f"subjects to {accuracies[-1]:.1%} on {subjects[-1]:.0f}. {outlook}"
    )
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
        "learning_curve", text, False, figures, [["Training subjects", "Balanced accuracy"], *rows]
    )
