"""The data options that `info`, `study` and `train` share."""

import sys
from argparse import Namespace

from engine.datasets.dataset import Dataset, ImportOptions, Kind
from engine.datasets.task import Task


def import_options(arguments: Namespace) -> ImportOptions:
    kind = Kind(arguments.kind) if arguments.kind else None
    return ImportOptions(
        arguments.label, arguments.subject, arguments.channels, arguments.features, kind
    )


def announce(task: Task) -> None:
    dataset: Dataset = task.dataset
    classes = [
        f"{n} {name}{' (positive)' * (name == task.positive)}"
        for name, n in dataset.class_counts.items()
    ]
    print(f"{dataset.describe()}: {', '.join(classes)}", file=sys.stderr)
    for note in dataset.all_notes():
        print(f"Note: {note}", file=sys.stderr)
