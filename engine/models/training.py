"""Trains a model: validates its method by subject, then fits it on everyone."""

import re
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

import numpy as np

from device.messages import Message
from engine import VERSION
from engine.base.progress import Progress
from engine.checks.check import Check
from engine.checks.review import OptionalChecks, checks_for_card, review, run_optional
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, Dataset
from engine.datasets.task import Task
from engine.methods.options import check_suitable
from engine.methods.pipelines import effective_settings
from engine.methods.settings import Settings
from engine.models.card import Card
from engine.models.model import Model
from engine.models.performance import Performance
from engine.models.validation import (
    Trained,
    across_batches,
    by_subject,
    fit_and_test,
    lowest_first,
    performances,
)
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.identifiers import without_identifiers
from engine.studies.outcomes import inconclusive_share, pooled, reliance_shares
from engine.studies.runner import Work
from engine.studies.splits import Split
from engine.studies.summary import Summary
from engine.studies.workers import run_each

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def record_ids(dataset: Dataset, column: str) -> tuple[str, ...]:
    """Only the records' own: a hospital number in such a column must not travel with a model."""
    ids = {sample.metadata.get(column, "") for sample in dataset.samples}
    return tuple(sorted(filter(_UUID.fullmatch, ids)))


def _of_study(study: Summary, method: str) -> Performance:
    own, validation = study.methods[method], study.study.design.validation.describe()
    return Performance(
        Message("models.validation.study", scheme=validation),
        own.overall,
        own.predictions.subject_count,
        inconclusive_share(study.results, method),
    )


def train(
    task: Task,
    name: str,
    method: str,
    settings: Settings,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    optional: OptionalChecks | None = None,
    study: Summary | None = None,
) -> Model:
    """`study` is the one in which the method was picked: the model claims no more than it found."""
    task = without_identifiers(task)
    dataset, progress, optional = task.dataset, progress or Progress(), optional or OptionalChecks()
    optional.check_suitable(task)
    check_suitable(task, [method], settings)
    plans = dict([by_subject(task, seed)]) | across_batches(task)
    everyone = Split("all", np.arange(len(dataset)), np.arange(0))
    first, *later = plans.values()
    splits = [*first, everyone, *chain(*later)]
    work = Work(Data.of(task), Design((method,), settings=settings, seed=seed))
    progress.begin(Message("models.training"), len(splits))
    done: dict[int, Any] = dict(
        run_each(fit_and_test, work, list(enumerate(splits)), jobs, progress)
    )
    trained = done.pop(len(first))
    in_order = (done[place] for place in sorted(done))
    by_plan = {name: list(islice(in_order, len(plan))) for name, plan in plans.items()}
    by_folds, *across = (performances(task, name, own, method) for name, own in by_plan.items())
    claims = lowest_first(by_folds, across, [_of_study(study, method)] if study else [])
    results = next(iter(by_plan.values()))
    checks = review(
        task, results, {method: pooled(results, method, task.y, task.groups)}, method, method
    )
    checks += checks_for_card(study, method) if study else []
    checks += run_optional(task, work.design, claims[0].estimates, optional, jobs, progress)
    return model_of(
        task, name, work.design, trained, claims, checks, reliance_shares(results, method)
    )


def model_of(
    task: Task,
    name: str,
    design: Design,
    trained: Trained,
    claims: tuple[Performance, ...],
    checks: list[Check],
    reliance: tuple[list[float], ...],
) -> Model:
    dataset, (method,) = task.dataset, design.methods
    card = Card(
        name=name,
        method=method,
        settings=effective_settings([method], dataset.kind, design.settings),
        seed=design.seed,
        kind=dataset.kind,
        origin=dataset.origin,
        classes=task.classes,
        columns=dataset.columns,
        grid=dataset.grid,
        peak_lists=dataset.peak_lists,
        averaged=dataset.averaged,
        magnitudes=trained.domain.magnitudes,
        class_counts=dataset.class_counts,
        subjects=dataset.subject_count,
        performances=claims,
        training_checksums=tuple(sorted(chain(*dataset.checksums()))),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        program_version=VERSION,
        training_patients=record_ids(dataset, PATIENT_COLUMN),
        revisions=record_ids(dataset, REVISION_COLUMN),
        response_range=trained.domain.response_range,
        threshold=trained.threshold if task.positive else None,
        reliance=reliance,
        checks=tuple(check.anonymous() for check in checks),
    )
    return Model(card, trained.pipeline, trained.domain.novelty)
