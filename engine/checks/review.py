"""Runs all the checks of a study or of a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from device.errors import UserError
from device.messages import Message
from engine.base.progress import Progress
from engine.checks import leaks
from engine.checks.calibration import calibration
from engine.checks.check import CHECKS_FILE, Check, CheckKind, read_checks, write_checks
from engine.checks.confounders import confounders
from engine.checks.method_comparison import comparison, selection
from engine.checks.prevalence import at_prevalence
from engine.checks.refitting import learning_curve, permutation_test
from engine.checks.subgroups import subgroups
from engine.datasets.task import Task
from engine.estimators.numerics import one_thread
from engine.methods.registry import method_title
from engine.studies.design import Design
from engine.studies.forward import ForwardPlan
from engine.studies.metrics import Estimate
from engine.studies.outcomes import SplitResult
from engine.studies.predictions import Predictions
from engine.studies.splits import Split
from engine.studies.summary import Summary
from engine.studies.workers import Workers

_REFITTED = (CheckKind.PERMUTATION, CheckKind.LEARNING_CURVE)


@dataclass(frozen=True)
class OptionalChecks:
    """The checks that are made only on request."""

    prevalence: float | None = None
    permutations: int = 0
    learning_curve: bool = False

    def check_suitable(self, task: Task) -> None:
        if self.prevalence and not task.positive:
            raise UserError(Message("checks.prevalence_needs_two"))


def review(
    task: Task,
    results: Sequence[SplitResult],
    methods: Mapping[str, Predictions],
    main: str,
    shown: str,
    forward: ForwardPlan | None = None,
) -> list[Check]:
    """`shown` is the method that is looked at closely, and `main` the paper's."""
    splits = [Split.testing(result.test, task.groups, result.name) for result in results]
    if forward:
        splits = [Split(step.name, step.train, step.test) for step in forward.steps]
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
        checks += [comparison(methods, main), selection(methods)]
    return [*checks, calibration(task, found, shown), subgroups(task, found, shown)]


def run_optional(
    task: Task,
    design: Design,
    estimates: dict[str, Estimate],
    optional: OptionalChecks,
    jobs: Workers,
    progress: Progress,
) -> list[Check]:
    """For the design's one method."""
    checks = []
    if optional.prevalence:
        (method,) = design.methods
        check = at_prevalence(estimates, optional.prevalence, method_title(method))
        checks.append(replace(check, figures=check.figures | {"method": method}))
    if optional.permutations:
        checks.append(permutation_test(task, design, optional.permutations, jobs, progress))
    if optional.learning_curve:
        checks.append(learning_curve(task, design, jobs, progress))
    return checks


def review_study(
    summary: Summary,
    method: str | None = None,
    optional: OptionalChecks | None = None,
    jobs: Workers = None,
    progress: Progress | None = None,
) -> list[Check]:
    """Of a whole study, with the best method in view unless another is named. Those made on
    request are kept from before, and merely looking at another method stores nothing."""
    optional = optional or OptionalChecks()
    looking = method is not None and optional == OptionalChecks()
    study, path = summary.study, summary.study.folder / CHECKS_FILE
    methods = {name: own.predictions for name, own in summary.methods.items()}
    method = method or summary.best_method
    checks = review(
        study.task, summary.results, methods, summary.main_method, method, study.forward
    )
    design = replace(study.design, methods=(method,))
    checks += run_optional(
        study.task, design, summary.methods[method].overall, optional, jobs, progress or Progress()
    )
    renewed = {(check.kind, method) for check in checks}
    checks += [
        c
        for c in read_checks(path)
        if (c.kind in _REFITTED and (c.kind, c.figures["method"]) not in renewed)
        or (c.kind is CheckKind.PREVALENCE and not optional.prevalence)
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
        or check.kind not in (*_REFITTED, CheckKind.PREVALENCE)
    ]


def checks_for_card(summary: Summary, method: str) -> list[Check]:
    """The study's checks that a model's own validation cannot make, as of the picking."""
    return [
        check
        for check in of_one_method(review_study(summary, method), method)
        if check.kind in (CheckKind.COMPARISON, CheckKind.SELECTION, *_REFITTED)
    ]
