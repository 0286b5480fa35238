"""`breathprint study`."""

__lazy_modules__ = ["gui.reports.study"]

import sys
from argparse import Namespace
from dataclasses import fields
from getpass import getpass

from cli.checks import optional_checks, print_checks
from cli.data import announce, import_options, private_files
from cli.progress import TerminalProgress
from cli.table import print_table
from device.errors import UserError
from device.messages import Message
from engine.base.origins import is_simulated
from engine.checks.review import review_study
from engine.datasets.dataset import ImportOptions
from engine.datasets.io.files import STUDY_FILE
from engine.datasets.reader import read_dataset
from engine.datasets.task import Task
from engine.lab.repeating import open_to_repeat
from engine.lab.studies import Request, plan_task
from engine.methods.options import parse_settings, resolve_methods
from engine.methods.settings import Settings
from engine.reports.study_tables import step_table
from engine.studies.design import Design, k_fold, usual_validation, with_usual_preprocessing
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.metrics import RATES, rate_text
from engine.studies.splits import Scheme, Validation
from engine.studies.summary import Summary
from gui.reports.study import write_report_without_window

_DESIGN_OPTIONS = (
    "methods", "splits", "folds", "split_by", "forward_by", "test", "set", "seed", "classes",
    "positive", *(field.name for field in fields(ImportOptions) if field.name != "grid"),
)  # fmt: skip


def _validation(arguments: Namespace, methods: tuple[str, ...], settings: Settings) -> Validation:
    if arguments.test:
        return Validation(Scheme.SECOND_DATASET, 1)
    if arguments.split_by:
        return Validation(Scheme.COLUMN, 0, arguments.split_by)
    if arguments.forward_by:
        return Validation(Scheme.FORWARD, 0, arguments.forward_by)
    if arguments.folds is not None:
        return k_fold(arguments.folds, settings)
    if arguments.splits is not None:
        return Validation(count=arguments.splits)
    return usual_validation(methods, settings)


def _credentials() -> tuple[str, str] | None:
    """A script has nobody to ask."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    return input(Message("cli.your_name")), getpass(Message("cli.your_password"))


def _plan(arguments: Namespace) -> tuple[str, Task, Design]:
    if arguments.data.name == STUDY_FILE:
        if arguments.search != 1 or any(getattr(arguments, name) for name in _DESIGN_OPTIONS):
            raise UserError(Message("cli.design_is_fixed", file=STUDY_FILE))
        earlier = open_to_repeat(arguments.data.parent, arguments.out.resolve(), _credentials)
        return earlier.source, earlier.task, earlier.design
    if not arguments.methods:
        raise UserError(Message("cli.methods_lacking"))
    settings, options = parse_settings(arguments.set), import_options(arguments)
    dataset = read_dataset(arguments.data, options, TerminalProgress())
    methods = resolve_methods(arguments.methods, dataset.kind)
    settings = with_usual_preprocessing(dataset, settings)
    validation = _validation(arguments, methods, settings)
    design = Design(methods, validation, settings, arguments.seed, arguments.search)
    request = Request(arguments.data, options, arguments.classes, arguments.positive)
    task = plan_task(request, dataset, design, arguments.test, TerminalProgress())
    return str(arguments.data.resolve()), task, design


def _print(summary: Summary) -> None:
    first, *others = (Message(f"cli.heading.{name}") for name in ("method", *RATES, "features"))
    print(f"{first:20}", *(f"{heading:>8}" for heading in others))
    for method, own in summary.methods.items():
        print(
            f"{method:20}",
            *(f"{rate_text(r, own.overall[r].value):>8}" for r in RATES),
            f"{own.features:8.0f}",
        )
    print(summary.study.describe_tested())
    if summary.study.forward:
        print(Message("reports.heading.by_step", method=summary.best_method))
        headings, rows = step_table(summary, summary.best_method)
        print_table([headings, *rows])
    if is_simulated(summary.study.task.dataset.origin):
        print(Message("cli.simulated"))


@private_files()
def run(arguments: Namespace) -> None:
    if arguments.cluster and arguments.jobs:
        raise UserError(Message("cli.jobs_and_cluster"))
    (source, task, design), optional = _plan(arguments), optional_checks(arguments)
    optional.check_suitable(task)
    study = begin_study(arguments.out, source, task, design)
    announce(study.task)
    for note in study.forward.notes if study.forward else ():
        print(Message("cli.note", note=note), file=sys.stderr)
    if study.results:
        print(
            Message("cli.resuming", done=len(study.results), total=study.split_count),
            file=sys.stderr,
        )
    workers = arguments.cluster or arguments.jobs
    summary = run_study(study, workers, TerminalProgress())
    _print(summary)
    print_checks(checks := review_study(summary, None, optional, workers, TerminalProgress()))
    if arguments.pdf:
        write_report_without_window(summary, checks, study.folder / "report.pdf")
    print(Message("cli.study_saved", folder=study.folder))
