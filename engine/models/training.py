"""Validate a method by subject, then fit it on everyone."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from engine import VERSION
from engine.checks.check import Check
from engine.checks.review import Wishes, on_request, review
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, Dataset, checksum
from engine.datasets.task import Task
from engine.models.card import Card
from engine.models.familiar import Familiar
from engine.models.model import Model, magnitude
from engine.numerics import one_thread
from engine.progress import Progress
from engine.sampling import strata
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.methods import check_suitable, effective_settings
from engine.studies.outcomes import SplitResult, inconclusive_share, pooled, reliance_shares
from engine.studies.runner import Work, fit_split, run_split
from engine.studies.settings import Settings
from engine.studies.splits import Scheme, Split, Validation, make_splits
from engine.studies.workers import run_each

FOLDS = 5
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _validate_or_fit(work: Work, numbered: tuple[int, Split]) -> SplitResult | Pipeline:
    if len(numbered[1].test):
        return run_split(work, numbered)
    with one_thread():
        fitter, chosen = fit_split(work, *numbered)
        return fitter.fit(*chosen.popitem()).pipeline


def _ids(dataset: Dataset, column: str) -> tuple[str, ...]:
    """Only the records' own: a hospital number in such a column must not travel with a model."""
    ids = {sample.metadata.get(column, "") for sample in dataset.samples}
    return tuple(sorted(filter(_UUID.fullmatch, ids)))


def train(
    task: Task,
    name: str,
    method: str,
    settings: Settings,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    wishes: Wishes | None = None,
    from_study: Sequence[Check] = (),
) -> Model:
    """`from_study` are checks of the study in which the method was picked."""
    dataset, progress, wishes = task.dataset, progress or Progress(), wishes or Wishes()
    wishes.check_suitable(task)
    check_suitable(task, [method], settings)
    largest_class = int(np.bincount(strata(task.y, task.groups)[1]).max())
    validation = Validation(Scheme.SHUFFLED_FOLDS, max(min(FOLDS, largest_class), 2))
    splits = make_splits(task, validation, seed)
    splits.append(Split("all", np.arange(len(dataset)), np.arange(0)))
    work = Work(Data.of(task), Design((method,), validation, settings, seed))
    progress.begin("Validating and training", len(splits))
    done: dict[int, Any] = dict(
        run_each(_validate_or_fit, work, list(enumerate(splits)), jobs, progress)
    )
    *results, pipeline = (done[place] for place in range(len(splits)))
    found, classifier = pooled(results, method, task.y, task.groups), pipeline[-1]
    checks = review(task, results, {method: found}, method, method)
    checks += [*from_study, *on_request(task, work.design, found, wishes, jobs, progress)]
    card = Card(
        name=name,
        method=method,
        settings=effective_settings([method], dataset.kind, settings),
        seed=seed,
        kind=dataset.kind,
        origin=dataset.origin,
        classes=task.classes,
        columns=dataset.columns,
        grid=dataset.grid,
        peak_lists=dataset.peak_lists,
        averaged=dataset.averaged,
        magnitudes=(min(sizes := [magnitude(values) for values in dataset.values]), max(sizes)),
        class_counts=dataset.class_counts,
        subjects=dataset.subject_count,
        validation=f"{validation.describe()} by subject",
        estimates=found.estimates()[None],
        training_checksums=tuple(sorted(map(checksum, dataset.values))),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        program_version=VERSION,
        training_patients=_ids(dataset, PATIENT_COLUMN),
        revisions=_ids(dataset, REVISION_COLUMN),
        familiar=Familiar.of(dataset.values) if dataset.grid else None,
        threshold=classifier.threshold if settings.get("sensitivity") else None,
        inconclusive=inconclusive_share(results, method),
        reliance=reliance_shares(results, method),
        checks=tuple(check.anonymous() for check in checks),
    )
    return Model(card, pipeline)
