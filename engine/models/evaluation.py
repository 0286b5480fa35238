"""A frozen model against new labelled data: what it says of each sample, and how often rightly."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

import numpy as np

from device.errors import Question, UserError
from device.messages import Message, listed
from engine.datasets.dataset import PATIENT_COLUMN, Dataset, Sample, checksum
from engine.datasets.duplicates import find_duplicates
from engine.datasets.replicates import average_replicates
from engine.datasets.task import groups_of, named_classes
from engine.models.assessment import Assessment, cautions
from engine.models.card import Card
from engine.models.class_mapping import map_classes
from engine.models.labelled import Labelled, has_values
from engine.models.model import Model
from engine.studies.metrics import RATES, Estimate
from engine.studies.predictions import Predictions

UNDEFINED = Estimate(np.nan, np.nan, np.nan, np.nan)


class Outcome(StrEnum):
    RESULT = auto()
    INCONCLUSIVE = auto()
    REFUSED = auto()


class LeftOut(StrEnum):
    """Why a sample does not count in the figures."""

    TRAINED_ON = auto()
    SUBJECT_TRAINED_ON = auto()
    NO_LABEL = auto()
    UNKNOWN_CLASS = auto()


@dataclass(frozen=True, eq=False)
class Call:
    """What the model says of one sample."""

    outcome: Outcome
    predicted: int | None = None
    """The classifier's call, wherever it can make one: also for a sample that is refused."""
    scores: np.ndarray | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Case:
    sample: Sample
    group: int
    truth: int | None
    call: Call
    left_out: LeftOut | None


@dataclass(frozen=True, eq=False)
class Figures:
    cases: list[Case]
    overall: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]
    """Each class against the rest."""

    @property
    def subjects(self) -> int:
        return len({case.group for case in self.cases})


@dataclass(frozen=True, eq=False)
class Evaluation:
    card: Card
    cases: list[Case]
    notes: list[str]

    @cached_property
    def counted(self) -> list[Case]:
        return [case for case in self.cases if not case.left_out]

    def having(self, *outcomes: Outcome) -> list[Case]:
        return [case for case in self.counted if case.call.outcome in outcomes]

    @cached_property
    def every_call(self) -> Figures:
        return _figures(self.card, [c for c in self.counted if c.call.predicted is not None])

    @cached_property
    def in_use(self) -> Figures:
        """As on a card: an inconclusive result still shows its score, so it counts for the AUC."""
        figures = _figures(self.card, self.having(Outcome.RESULT))
        scored = _figures(self.card, self.having(Outcome.RESULT, Outcome.INCONCLUSIVE))
        return replace(figures, overall=figures.overall | {"auc": scored.overall["auc"]})

    @property
    def wrong(self) -> list[Case]:
        """The wrong results that a user would have been given."""
        return [case for case in self.having(Outcome.RESULT) if case.call.predicted != case.truth]

    def truth(self, case: Case) -> str:
        return case.sample.label if case.truth is None else self.card.classes[case.truth]

    def predicted(self, case: Case) -> str:
        return "" if case.call.predicted is None else self.card.classes[case.call.predicted]

    def score(self, case: Case) -> float | None:
        if case.call.scores is None:
            return None
        return float(case.call.scores[1 if self.card.positive else case.call.predicted])


def _figures(card: Card, cases: list[Case]) -> Figures:
    if not cases:
        return Figures(cases, dict.fromkeys(RATES, UNDEFINED), {})
    columns = [(c.group, c.truth, c.call.predicted, c.call.scores) for c in cases]
    group, truth, predicted, scores = map(np.array, zip(*columns, strict=True))
    rows = np.arange(len(cases))
    estimates = Predictions(0 * rows, rows, group, truth, predicted, scores).estimates()
    return Figures(
        cases, estimates[None], {name: estimates[n] for n, name in enumerate(card.classes)}
    )


def evaluate(
    model: Model,
    labelled: Labelled,
    classes: Sequence[str] = (),
    positive: Sequence[str] = (),
    average: bool = False,
) -> Evaluation:
    """`classes` and `positive` name the data's classes, as for a study."""
    card, dataset, refusals = model.card, labelled.dataset, labelled.refusals
    if not has_values(dataset).any():
        name, reason = next(iter(refusals.items()), (dataset.samples[0].name, ""))
        raise UserError(Message("evaluation.none_readable", name=name, reason=reason))
    if not dataset.class_counts:
        if not dataset.metadata_columns:
            raise UserError(Message("datasets.no_labels"))
        raise Question(Message("datasets.ask.label"), "--label COLUMN", dataset.metadata_columns)
    chosen = named_classes(classes, dataset)
    if average:
        dataset = _averaged(dataset, refusals)
    groups = _groups(dataset)
    seen = _seen_in_training(card, dataset, groups, labelled.trained_subjects)
    kept = [not chosen or sample.label in chosen for sample in dataset.samples]
    dataset = dataset.only(kept, Message("datasets.left_out.class_not_chosen"))
    truths = map_classes(dataset.class_counts, card.classes, named_classes(positive, dataset))
    calls, cases = _calls(model, dataset, refusals), []
    for sample, call, row in zip(dataset.samples, calls, np.flatnonzero(kept), strict=True):
        left_out, truth = seen[row], truths.get(sample.label)
        if not left_out and truth is None:
            left_out = LeftOut.UNKNOWN_CLASS if sample.label else LeftOut.NO_LABEL
        cases.append(Case(sample, int(groups[row]), truth, call, left_out))
    notes = [*dataset.all_notes(), *_notes(card, cases, truths)]
    given = [(c.sample.name, Assessment(c.call.outcome)) for c in cases]
    return Evaluation(
        card, cases, notes + cautions(replace(card, averaged=card.averaged and not average), given)
    )


def _groups(dataset: Dataset) -> np.ndarray:
    rows = np.flatnonzero(has_values(dataset))
    copies = find_duplicates(dataset.values[rows], [dataset.samples[row].subject for row in rows])
    return groups_of(dataset, [(rows[a], rows[b]) for a, b in copies])


def _seen_in_training(
    card: Card, dataset: Dataset, groups: np.ndarray, subjects: Collection[str]
) -> list[LeftOut | None]:
    checksums, samples, known = set(card.training_checksums), dataset.samples, has_values(dataset)
    own = known & [not checksums.isdisjoint(each) for each in dataset.checksums()]
    if card.averaged and not dataset.averaged:  # one of an earlier release knows only the means
        with suppress(UserError):
            means = average_replicates(dataset.only(known.tolist(), ""))
            pairs = zip(means.samples, means.values, strict=True)
            trained = {(s.subject, s.label) for s, values in pairs if checksum(values) in checksums}
            own |= [(s.series or s.subject, s.label) in trained for s in samples]
    patients = set(card.training_patients)
    by_id = [s.metadata.get(PATIENT_COLUMN) in patients or s.subject in subjects for s in samples]
    return [
        LeftOut.TRAINED_ON if itself else LeftOut.SUBJECT_TRAINED_ON if its_subject else None
        for itself, its_subject in zip(own, np.isin(groups, groups[own | by_id]), strict=True)
    ]


def _averaged(dataset: Dataset, refusals: dict[str, str]) -> Dataset:
    """The means of the sound replicates. The refused ones stay as they are."""
    sound = np.array([sample.name not in refusals for sample in dataset.samples])
    if not sound.any():
        return dataset
    means = average_replicates(dataset.only(sound.tolist(), ""))
    # A subject's mean is named after the series, where there is one.
    rest = [
        replace(s, subject=s.series or s.subject) for s in dataset.samples if s.name in refusals
    ]
    return replace(
        means,
        values=np.concatenate([means.values, dataset.values[~sound]]),
        samples=(*means.samples, *rest),
        left_out=dataset.left_out,
    )


def _calls(model: Model, dataset: Dataset, refusals: dict[str, str]) -> list[Call]:
    """The sound samples are one batch, as for `predict`. A flawed one is no part of it."""
    reasons = [refusals.get(sample.name) for sample in dataset.samples]
    calls = [Call(Outcome.REFUSED, reason=reason) for reason in reasons]

    def judge(rows: list[int]) -> None:
        said = model.judge(dataset.values[rows])
        for place, row in enumerate(rows):
            reason = reasons[row] or said.refusals[place]
            outcome = Outcome.RESULT if said.conclusive[place] else Outcome.INCONCLUSIVE
            calls[row] = Call(Outcome.REFUSED if reason else outcome, reason=reason)
            scores = said.scores[place]
            if not reason or (readable[row] and np.isfinite(scores).all()):
                calls[row] = replace(calls[row], predicted=int(said.labels[place]), scores=scores)

    readable = has_values(dataset)
    if sound := [row for row, reason in enumerate(reasons) if not reason]:
        judge(sound)
    for row in np.flatnonzero(readable).tolist():
        if reasons[row]:
            with suppress(UserError):  # such as a baseline of zero
                judge([row])
    return calls


def _notes(card: Card, cases: list[Case], truths: dict[str, int]) -> list[str]:
    notes: list[str] = [
        Message("evaluation.counted_as", label=label, name=card.classes[n])
        for label, n in truths.items()
        if label != card.classes[n]
    ]
    for why, count in Counter(case.left_out for case in cases if case.left_out).items():
        own = [case.sample for case in cases if case.left_out is why]
        names = (
            sorted({s.label for s in own})
            if why is LeftOut.UNKNOWN_CLASS
            else [s.name for s in own]
        )
        notes.append(Message(f"evaluation.left_out.{why}", count=count, names=listed(names)))
    present = {case.truth for case in cases if not case.left_out}
    if present and (absent := [name for n, name in enumerate(card.classes) if n not in present]):
        notes.append(Message("evaluation.class_absent", names=listed(absent), count=len(absent)))
    if (
        card.positive
        and 1 not in truths.values()
        and any(c.left_out is LeftOut.UNKNOWN_CLASS for c in cases)
    ):
        notes.append(Message("evaluation.name_positive", name=card.positive))
    return notes
