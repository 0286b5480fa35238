"""A model's validation: by subject, and across batches, with what it refuses as in use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.pipeline import Pipeline

from device.messages import Message
from engine.base.text import natural_order
from engine.datasets.task import Task
from engine.estimators.numerics import one_thread
from engine.estimators.sampling import strata
from engine.models.domain import ApplicabilityDomain
from engine.models.judgement import judge
from engine.models.performance import Performance
from engine.studies.metadata import columns_of
from engine.studies.occlusion import reliance_of
from engine.studies.outcomes import Outcome, SplitResult, pooled
from engine.studies.runner import Work, fit_split
from engine.studies.splits import Scheme, Split, Validation, make_splits

FOLDS = 5
_MOST_COLUMNS = 3
_LEAST_FILLED = 0.5


def by_subject(task: Task, seed: int) -> tuple[str, list[Split]]:
    largest_class = int(np.bincount(strata(task.y, task.groups)[1]).max())
    validation = Validation(Scheme.SHUFFLED_FOLDS, max(min(FOLDS, largest_class), 2))
    return Message("models.validation.by_subject", scheme=validation.describe()), make_splits(
        task, validation, seed
    )


def _can_be_trained(task: Task, split: Split) -> bool:
    pairs = np.unique(task.groups[split.train] * len(task.classes) + task.y[split.train])
    subjects = np.bincount(pairs % len(task.classes))
    return bool(np.count_nonzero(subjects) > 1 and subjects[subjects > 0].min() > 1)


def across_batches(task: Task) -> dict[str, list[Split]]:
    """For each column of batches, days, sites or the like that hold more than one class.

    Of more than five, neighbours are held out together.
    """
    found: dict[str, list[Split]] = {}
    batches = [column for column in columns_of(task) if column.may_be_batch]
    for column in sorted(batches, key=lambda column: not column.is_circumstance):
        known = column.known
        keys = column.texts if column.numbers is None else column.numbers
        levels = np.unique(keys[known])
        if column.numbers is None:
            levels = np.array(sorted(levels, key=natural_order))
        pairs = len(set(zip(keys[known].tolist(), task.y[known].tolist(), strict=True)))
        if not 1 < len(levels) < pairs or known.mean() < _LEAST_FILLED:
            continue
        splits = [
            Split.testing(np.flatnonzero(np.isin(keys, part)), task.groups)
            for part in np.array_split(levels, min(len(levels), FOLDS))
        ]
        if splits := [split for split in splits if _can_be_trained(task, split)]:
            found[Message("models.validation.batches", column=column.name)] = splits
    return dict(list(found.items())[:_MOST_COLUMNS])


@dataclass(frozen=True, eq=False)
class Trained:
    """The pipeline as fitted on all subjects."""

    pipeline: Pipeline
    domain: ApplicabilityDomain
    threshold: float


def fit_and_test(
    work: Work, numbered: tuple[int, Split], in_use: np.ndarray | None = None
) -> Trained | SplitResult:
    """The model itself where nothing is held out, or else what it says of the test part.

    `in_use` marks the training samples of the instrument that it is for, if not all are.
    """
    (number, split), data, (method,) = numbered, work.data, work.design.methods
    with one_thread():
        fitter, chosen = fit_split(work, number, replace(split, test=split.test[:0]))
        fitted = fitter.fit(method, chosen[method])
        pipeline, trained_on = fitted.pipeline, fitted.stages[0].train
        domain = ApplicabilityDomain.of(
            trained_on, data.y[split.train], data.groups[split.train], pipeline, in_use
        )
        if not len(split.test):
            return Trained(pipeline, domain, fitted.threshold)
        tested = data.values[split.test]
        said = judge(pipeline, domain, tested, ("",) * tested.shape[-1])
        details = reliance_of(pipeline, trained_on, tested, number)
    scores = np.zeros((len(tested), data.class_count))
    scores[:, fitted.classifier.classes_] = said.scores
    details |= {"conclusive": said.conclusive, "refused": np.array(said.refusals, bool)}
    outcome = Outcome(said.labels, scores, fitted.feature_count, fitted.seconds, details=details)
    return SplitResult(split.name, split.test, {method: outcome})


def performances(
    task: Task, validation: str, results: Sequence[SplitResult], method: str
) -> tuple[Performance, Performance]:
    """As in use, and with every sample called."""
    found = pooled(results, method, task.y, task.groups)
    refused, conclusive = (
        np.concatenate([result.outcomes[method].details[name] for result in results])
        for name in ("refused", "conclusive")
    )
    refused |= np.array([sample.flawed for sample in task.dataset.samples])[found.row]
    every_call = Performance(
        validation,
        found.estimates()[None],
        found.subject_count,
        float(np.mean(~refused & ~conclusive)) if method == "auto" else None,
        float(refused.mean()),
    )
    # An inconclusive result still shows its score, so it counts for the AUC.
    rates = found.only(~refused & conclusive).estimates()[None]
    rates["auc"] = found.only(~refused).estimates()[None]["auc"]
    return replace(every_call, estimates=rates, every_call=False), every_call


def lowest_first(
    by_folds: tuple[Performance, Performance],
    across: Sequence[tuple[Performance, Performance]],
    others: Sequence[Performance],
) -> tuple[Performance, ...]:
    """Refusals can hide a batch's errors, so its count of every call stands too, if it is worse."""
    in_use, every_call = by_folds
    found = [every_call if np.isnan(in_use.balanced_accuracy) else in_use, *others]
    for in_use, forced in across:
        found += [in_use] * (not np.isnan(in_use.balanced_accuracy))
        hides = forced.balanced_accuracy < every_call.balanced_accuracy
        differs = forced.refused or forced.inconclusive
        found += [forced] * bool(differs and (hides or np.isnan(in_use.balanced_accuracy)))
    return tuple(sorted(found, key=lambda each: np.nan_to_num(each.balanced_accuracy, nan=2)))
