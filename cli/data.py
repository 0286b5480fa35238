"""The data options that `info`, `study` and `train` share."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.checks.check import Check
from engine.datasets.dataset import ImportOptions, Kind, Layout
from engine.datasets.task import Task

if TYPE_CHECKING:
    from engine.checks.review import Wishes


def import_options(arguments: Namespace) -> ImportOptions:
    kind = Kind(arguments.kind) if arguments.kind else None
    return ImportOptions(
        arguments.label,
        arguments.subject,
        arguments.channels,
        arguments.features,
        kind,
        arguments.average_replicates,
        layout=Layout(arguments.layout) if arguments.layout else None,
        skip_unreadable=arguments.skip_unreadable,
    )


def announce(task: Task) -> None:
    dataset = task.dataset
    print(f"{dataset.describe()}: {task.describe_classes()}", file=sys.stderr)
    for note in dataset.all_notes():
        print(f"Note: {note}", file=sys.stderr)


def wishes_of(arguments: Namespace) -> Wishes:
    from engine.checks.review import Wishes  # `info` does without scikit-learn

    return Wishes(arguments.prevalence, arguments.permutations, arguments.learning_curve)


def print_checks(checks: Sequence[Check]) -> None:
    """Concerns, and what was asked for. The rest is in the file."""
    for check in checks:
        if check.concern or check.kind in (
            "comparison",
            "selection",
            "prevalence",
            "permutation",
            "learning_curve",
        ):
            print(
                textwrap.fill(
                    "Concern: " * check.concern + check.full_text, 100, subsequent_indent="  "
                )
            )
