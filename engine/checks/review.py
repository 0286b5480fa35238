"""All the checks of a study or of a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from device.errors import UserError
from engine.base.progress import Progress
from engine.checks import leaks, usefulness
from engine.checks import method_comparison as rivalry
from engine.checks.check import CHECKS_FILE, Check, read_checks, write_checks
from engine.checks.confounders import confounders
from engine.checks.prevalence import at_prevalence
from engine.checks.refitting import learning_curve, permutation_test
from engine.datasets.task import Task
from engine.estimators.numerics import one_thread
from engine.methods.registry import method_title
from engine.studies.design import Design
from engine.studies.metrics import Estimate, Predictions
from engine.studies.outcomes import SplitResult
from engine.studies.splits import Split
from engine.studies.summary import Summary
from engine.studies.workers import Workers

_REFITTED = ("permutation", "learning_curve")


@dataclass(frozen=True)
class Wishes:
    """The checks that are made only on request."""

    prevalence: float | None = None
    permutations: int = 0
    learning_curve: bool = False

    def check_suitable(self, task: Task) -> None:
        if self.prevalence and not task.positive:
            raise UserError("A prevalence needs two classes. Say which are positive.")


def review(
    task: Task,
    results: Sequence[SplitResult],
    methods: Mapping[str, Predictions],
    main: str,
    shown: str,
) -> list[Check]:
    """`shown` is the method that is looked at closely, and `main` the paper's."""
    splits = [Split.testing(result.test, task.groups, result.name) for result in results]
    found = methods[shown]
    with one_thread():
        checks = [
            leaks.duplicates(task),
            leaks.giveaways(task),
            leaks.missing_in_one_class(task),
            confounders(
                task, splits, method_title(shown), found.pooled_rates()["balanced_accuracy"]
            ),
        ]
    if len(methods) > 1:
        checks += [rivalry.comparison(methods, main), rivalry.selection(methods)]
    return [
        *checks,
        usefulness.calibration(task, found, shown),
        usefulness.subgroups(task, found, shown),
    ]


def on_request(
    task: Task,
    design: Design,
    estimates: dict[str, Estimate],
    wishes: Wishes,
    jobs: Workers,
    progress: Progress,
) -> list[Check]:
    """For the design's one method."""
    checks = []
    if wishes.prevalence:
        (method,) = design.methods
        check = at_prevalence(estimates, wishes.prevalence, method_title(method))
        checks.append(replace(check, figures=check.figures | {"method": method}))
    if wishes.permutations:
        checks.append(permutation_test(task, design, wishes.permutations, jobs, progress))
    if wishes.learning_curve:
        checks.append(learning_curve(task, design, jobs, progress))
    return checks


def review_study(
    summary: Summary,
    method: str | None = None,
    wishes: Wishes | None = None,
    jobs: Workers = None,
    progress: Progress | None = None,
) -> list[Check]:
    """Of a whole study, with the best method in view unless another is named. Those made on
    request are kept from before, and merely looking at another method stores nothing."""
    wishes = wishes or Wishes()
    looking = method is not None and wishes == Wishes()
    study, path = summary.study, summary.study.folder / CHECKS_FILE
    methods = {name: own.predictions for name, own in summary.methods.items()}
    method = method or summary.best_method
    checks = review(study.task, summary.results, methods, summary.main_method, method)
    design = replace(study.design, methods=(method,))
    checks += on_request(
        study.task, design, summary.methods[method].overall, wishes, jobs, progress or Progress()
    )
    renewed = {(check.kind, method) for check in checks}
    checks += [
        c
        for c in read_checks(path)
        if (c.kind in _REFITTED and (c.kind, c.figures["method"]) not in renewed)
        or (c.kind == "prevalence" and not wishes.prevalence)
    ]
    if not (looking and path.exists()):
        with suppress(PermissionError):  # a colleague's study may be read-only
            write_checks(path, checks)
    return checks


def of_one_method(checks: list[Check], method: str) -> list[Check]:
    """Less those that were made on request for another."""
    return [
        check
        for check in checks
        if check.figures.get("method", method) == method
        or check.kind not in (*_REFITTED, "prevalence")
    ]


def for_the_card(summary: Summary, method: str) -> list[Check]:
    """What a model's own validation cannot know: that its method was one of several."""
    return [
        check
        for check in of_one_method(review_study(summary, method), method)
        if check.kind in ("comparison", "selection", *_REFITTED)
    ]
