"""A study's summary: each method's rates, from the predictions of its finished splits."""

from dataclasses import dataclass, replace

import numpy as np

from engine.base.archive import Arrays
from engine.methods.registry import BREATH_CLASSIFIERS, is_the_breath_papers, parts
from engine.studies.metrics import Estimate
from engine.studies.outcomes import SplitResult, pooled
from engine.studies.predictions import Predictions, ranking
from engine.studies.study import Study

PAPER_RATES = ("accuracy", "sensitivity", "specificity", "auc")


@dataclass(frozen=True, eq=False)
class MethodSummary:
    predictions: Predictions
    overall: dict[str, Estimate]
    by_class: list[dict[str, Estimate]]
    features: float
    features_spread: float
    """Their mean count over splits, and its standard deviation."""
    seconds: float
    """The sum over splits, as if no step were shared with another method."""
    sweep: list[dict[str, float]]
    """Pooled rates at each swept value; empty for a classifier without a sweep."""

    def errors(self) -> list[tuple[int, int, int, int]]:
        """(sample's row, times wrong, times tested, commonest wrong class), worst first."""
        found = self.predictions
        wrong = found.truth != found.predicted
        calls = np.zeros((found.row.max() + 1, found.class_count), int)
        np.add.at(calls, (found.row[wrong], found.predicted[wrong]), 1)
        tested, missed = np.bincount(found.row), calls.sum(1)
        rows = sorted(np.flatnonzero(missed), key=lambda r: (-missed[r] / tested[r], -missed[r]))
        return [(int(r), int(missed[r]), int(tested[r]), int(calls[r].argmax())) for r in rows]


@dataclass(frozen=True)
class StepSummary:
    """One method at one step of a forward validation."""

    name: str
    training_subjects: int
    subjects: int
    samples: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True, eq=False)
class Summary:
    study: Study
    results: list[SplitResult]
    methods: dict[str, MethodSummary]

    @property
    def complete(self) -> bool:
        return len(self.results) == self.study.split_count

    @property
    def best_method(self) -> str:
        """By balanced accuracy. It is the one that is shown in detail, and offered for training."""
        return ranking({name: own.predictions for name, own in self.methods.items()})[0]

    @property
    def main_method(self) -> str:
        """A paper's own, which the best is set beside."""
        return next(
            m
            for m in ("guided-gru-ae+msep", "gru-ae+msep", "boosted-fe", *self.methods)
            if m in self.methods
        )

    @property
    def of_the_breath_paper(self) -> dict[str, MethodSummary]:
        return {name: own for name, own in self.methods.items() if is_the_breath_papers(name)}

    def by_step(self, method: str) -> list[StepSummary]:
        """The finished steps, earliest first. A study that does not test forward has none."""
        if not (plan := self.study.forward):
            return []
        steps, found = {step.name: step for step in plan.steps}, self.methods[method].predictions
        summaries = []
        for place, result in enumerate(self.results):
            trained = len(set(self.study.task.groups[steps[result.name].train]))
            own = found.only(found.split == place)
            sizes = (trained, own.subject_count, len(own.row))
            summaries.append(StepSummary(result.name, *sizes, own.estimates()[None]))
        return summaries

    def details(self, method: str) -> Arrays:
        """Of the first split that has finished. Only split 1 has pictures."""
        return self.results[0].outcomes[method].details

    def rank_points(self, rates: tuple[str, ...] = PAPER_RATES) -> dict[str, float]:
        """Figure 3e-f: among classifiers on the same features, the best gets 7 points, the next 6.

        Ties share their points, and the points are averaged over the rates that are defined.
        """
        points = {}
        for method, own in self.of_the_breath_paper.items():
            rivals = [
                s
                for name, s in self.of_the_breath_paper.items()
                if parts(name)[0] == parts(method)[0]
            ]
            earned = []
            for rate in rates:
                lead = np.round(
                    [r.overall[rate].value - own.overall[rate].value for r in rivals], 12
                )
                if not np.isnan(own.overall[rate].value):
                    earned.append(
                        len(BREATH_CLASSIFIERS) - (lead > 0).sum() - ((lead == 0).sum() - 1) / 2
                    )
            points[method] = float(np.mean(earned)) if earned else np.nan
        return points


def summarise(study: Study) -> Summary:
    """Intervals are left out until the study is whole."""
    results = [result for _, result in sorted(study.results.copy().items())]
    methods = {}
    for method in study.design.methods if results else ():
        predictions = pooled(results, method, study.task.y, study.task.groups)
        outcomes = [result.outcomes[method] for result in results]
        estimates = predictions.estimates(intervals=len(results) == study.split_count)
        sweep = []
        if "sweep_predicted" in outcomes[0].details:
            calls, scores = (
                np.concatenate([outcome.details[name] for outcome in outcomes], axis=1)
                for name in ("sweep_predicted", "sweep_scores")
            )
            sweep = [
                replace(predictions, predicted=c, scores=s).pooled_rates()
                for c, s in zip(calls, scores, strict=True)
            ]
        methods[method] = MethodSummary(
            predictions,
            estimates[None],
            [estimates[label] for label in range(predictions.class_count)],
            float(np.mean(counts := [outcome.features for outcome in outcomes])),
            float(np.std(counts, ddof=1)) if len(counts) > 1 else np.nan,
            sum(outcome.seconds for outcome in outcomes),
            sweep,
        )
    return Summary(study, results, methods)
