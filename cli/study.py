"""`breathprint study`."""

import os
import sys
from argparse import Namespace

from cli.data import announce, import_options, print_checks, wishes_of
from cli.meter import Meter
from device.errors import UserError
from engine.base.origins import is_simulated
from engine.checks.review import review_study
from engine.datasets.io.files import STUDY_FILE
from engine.datasets.reader import read_dataset
from engine.datasets.task import Task
from engine.lab.studies import Request, open_to_repeat, plan_task
from engine.methods.options import parse_settings, resolve_methods
from engine.methods.settings import Settings
from engine.studies.design import Design, k_fold, usual_validation, with_usual_preprocessing
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.metrics import RATES, rate_text
from engine.studies.splits import Scheme, Validation
from engine.studies.summary import Summary

_DESIGN_OPTIONS = (
    *("methods", "splits", "folds", "split_by", "test", "set", "seed"),
    *(
        "label",
        "subject",
        "classes",
        "positive",
        "channels",
        "features",
        "kind",
        "layout",
        "skip_unreadable",
        "average_replicates",
    ),
)
_HEADINGS = ["accuracy", "balanced", "sens.", "spec.", "PPV", "NPV", "AUC", "features"]


def _validation(arguments: Namespace, methods: tuple[str, ...], settings: Settings) -> Validation:
    if arguments.test:
        return Validation(Scheme.SECOND_DATASET, 1)
    if arguments.split_by:
        return Validation(Scheme.COLUMN, 0, arguments.split_by)
    if arguments.folds is not None:
        return k_fold(arguments.folds, settings)
    if arguments.splits is not None:
        return Validation(count=arguments.splits)
    return usual_validation(methods, settings)


def _plan(arguments: Namespace) -> tuple[str, Task, Design]:
    if arguments.data.name == STUDY_FILE:
        if arguments.search != 1 or any(getattr(arguments, name) for name in _DESIGN_OPTIONS):
            raise UserError(f"{STUDY_FILE} fixes data and design. Leave out the options for those.")
        earlier = open_to_repeat(arguments.data.parent, arguments.out.resolve())
        return earlier.source, earlier.task, earlier.design
    if not arguments.methods:
        raise UserError("Say which methods to compare: --methods A,B, or all: breath or spectra.")
    settings, options = parse_settings(arguments.set), import_options(arguments)
    dataset = read_dataset(arguments.data, options, Meter())
    methods = resolve_methods(arguments.methods, dataset.kind)
    settings = with_usual_preprocessing(dataset, settings)
    validation = _validation(arguments, methods, settings)
    design = Design(methods, validation, settings, arguments.seed, arguments.search)
    request = Request(arguments.data, options, arguments.classes, arguments.positive)
    task = plan_task(request, dataset, design, arguments.test, Meter())
    return str(arguments.data.resolve()), task, design


def _print(summary: Summary) -> None:
    print(f"{'method':20}", *(f"{heading:>8}" for heading in _HEADINGS))
    for method, own in summary.methods.items():
        print(
            f"{method:20}",
            *(f"{rate_text(r, own.overall[r].value):>8}" for r in RATES),
            f"{own.features:8.0f}",
        )
    print(summary.study.describe_tested())
    if is_simulated(summary.study.task.dataset.origin):
        print("The data are simulated: these figures are no evidence.")


def run(arguments: Namespace) -> None:
    before = os.umask(0o077)  # the folder holds readings and diagnoses
    try:
        _run(arguments)
    finally:
        os.umask(before)


def _run(arguments: Namespace) -> None:
    if arguments.cluster and arguments.jobs:
        raise UserError("--jobs counts this machine's cores, and --cluster uses none. Give one.")
    (source, task, design), wishes = _plan(arguments), wishes_of(arguments)
    wishes.check_suitable(task)
    study = begin_study(arguments.out, source, task, design)
    announce(study.task)
    if study.results:
        print(
            f"Resuming: {len(study.results)} of {study.split_count} splits are done.",
            file=sys.stderr,
        )
    workers = arguments.cluster or arguments.jobs
    summary = run_study(study, workers, Meter())
    _print(summary)
    print_checks(checks := review_study(summary, None, wishes, workers, Meter()))
    if arguments.pdf:
        from gui.reports.study import write_report_without_window

        write_report_without_window(summary, checks, study.folder / "report.pdf")
    print(f"Saved in {study.folder}")
