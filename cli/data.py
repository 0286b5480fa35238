"""The data options that `info`, `study` and `train` share."""

import sys
from argparse import Namespace

from device.messages import Message
from engine.datasets.dataset import ImportOptions, Kind
from engine.datasets.io.layout import Layout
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
        layout=Layout(arguments.layout) if arguments.layout else None,
        skip_unreadable=arguments.skip_unreadable,
    )


def announce(task: Task) -> None:
    dataset = task.dataset
    print(
        Message("cli.dataset", dataset=dataset.describe(), classes=task.describe_classes()),
        file=sys.stderr,
    )
    for note in dataset.all_notes():
        print(Message("cli.note", note=note), file=sys.stderr)
