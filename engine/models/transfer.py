"""Trains a model for another instrument or month, and validates it on that one's samples alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.checks import leaks
from engine.checks.review import OptionalChecks, run_optional
from engine.datasets.dataset import REVISION_COLUMN, Kind
from engine.datasets.task import Task
from engine.estimators.preprocessing.drift import moved
from engine.estimators.sampling import strata
from engine.methods.options import check_suitable
from engine.methods.settings import Settings
from engine.models.model import Model
from engine.models.performance import NOT_VALIDATED, Performance
from engine.models.training import model_of, record_ids
from engine.models.transfer_set import TransferSet
from engine.models.validation import FOLDS, Trained, fit_and_test, lowest_first, performances
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.identifiers import without_identifiers
from engine.studies.outcomes import SplitResult, reliance_shares
from engine.studies.runner import Work
from engine.studies.splits import Split, check_class_sizes, folds
from engine.studies.workers import run_each

_MOST_REPEATS = 15


@dataclass(frozen=True)
class TransferWork(Work):
    is_new: np.ndarray


def _fit_and_test(work: TransferWork, numbered: tuple[int, Split]) -> Trained | SplitResult:
    """On the old samples, moved, and the new ones, repeated to weigh about as much."""
    (number, split), data = numbered, work.data
    old, new = (split.train[work.is_new[split.train] == side] for side in (False, True))
    # The weight of one class alone would teach that the new instrument means that class.
    weighs = len(np.unique(data.y[new])) > 1
    repeats = np.clip(len(old) // len(new), 1, _MOST_REPEATS) if weighs else 1
    rows = np.r_[old, np.repeat(new, repeats), split.test]
    values = data.values[rows]
    values[: len(old)] = moved(values[: len(old)], data.y[old], data.values[new], data.y[new])
    data = replace(data, values=values, y=data.y[rows], groups=data.groups[rows])
    train, test = np.split(np.arange(len(rows)), [len(rows) - len(split.test)])
    found = fit_and_test(
        Work(data, work.design), (number, Split(split.name, train, test)), train >= len(old)
    )
    return found if isinstance(found, Trained) else replace(found, test=split.test)


def _splits(transfer: TransferSet, seed: int) -> list[Split]:
    """Folds of the new subjects, each left out of both sets.

    There are none with one subject a class, or with one class, which any model could call rightly.
    """
    task, rows = transfer.both, np.flatnonzero(transfer.is_new)
    y, groups = task.y[rows], task.groups[rows]
    count = min(int(np.bincount(strata(y, groups)[1]).max()), FOLDS)
    tests = folds(y, groups, count, seed) if count > 1 and np.ptp(y) else []
    return [Split.testing(rows[test], task.groups) for test in tests]


def train_transferred(
    task: Task,
    transfer: TransferSet,
    name: str,
    method: str,
    settings: Settings,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    optional: OptionalChecks | None = None,
) -> Model:
    """No figure of the old data goes on the card: it would pass for the new instrument's."""
    task, both = without_identifiers(task), transfer.both
    progress, optional = progress or Progress(), optional or OptionalChecks()
    if optional.permutations or optional.learning_curve:
        raise UserError(Message("models.transfer.no_refitting"))
    optional.check_suitable(task)
    check_suitable(task, [method], settings)
    check_class_sizes(task)
    everyone = Split("all", np.arange(len(both.dataset)), np.arange(0))
    splits = [everyone, *_splits(transfer, seed)]
    settings = settings | {"under_drift": task.dataset.kind is Kind.TABLE}
    design = Design((method,), settings=settings, seed=seed)
    work = TransferWork(Data.of(both), design, transfer.is_new)
    progress.begin(Message("models.training"), len(splits))
    done: dict[int, Any] = dict(
        run_each(_fit_and_test, work, list(enumerate(splits)), jobs, progress)
    )
    trained, *results = (done[place] for place in range(len(splits)))
    claims: tuple[Performance, ...] = (NOT_VALIDATED,)
    if results:
        count = len(results)
        how = Message("models.validation.transfer", count=count)
        claims = lowest_first(performances(both, how, results, method), [], [])
    checks = [leaks.duplicates(both), leaks.giveaways(task), leaks.missing_in_one_class(task)]
    checks += run_optional(task, design, claims[0].estimates, optional, jobs, progress)
    model = model_of(both, name, design, trained, claims, checks, reliance_shares(results, method))
    card = replace(
        model.card,
        class_counts=task.dataset.class_counts,
        subjects=task.dataset.subject_count,
        revisions=record_ids(transfer.dataset, REVISION_COLUMN),
        transfer=transfer.for_card,
    )
    return replace(model, card=card)
