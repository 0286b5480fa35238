"""The data options that `info`, `study` and `train` share."""

import sys
from argparse import Namespace

from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.task import Task


def import_options(arguments: Namespace) -> ImportOptions:
    kind = Kind(arguments.kind) if arguments.kind else None
    return ImportOptions(
        arguments.label,
        arguments.subject,
        arguments.channels,
        arguments.features,
        kind,
        arguments.average_replicates,
    )


def announce(task: Task) -> None:
    dataset = task.dataset
    print(f"{dataset.describe()}: {task.describe_classes()}", file=sys.stderr)
    for note in dataset.all_notes():
        print(f"Note: {note}", file=sys.stderr)
