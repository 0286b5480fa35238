"""The data options that `info`, `study`, `train` and `evaluate` share."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from cli.dispatch import tell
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


@contextmanager
def private_files() -> Iterator[None]:
    """What is written meanwhile holds readings or diagnoses, so only its owner may read it."""
    before = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(before)


def announce(task: Task) -> None:
    dataset = task.dataset
    tell(Message("cli.dataset", dataset=dataset.describe(), classes=task.describe_classes()))
    for note in dataset.all_notes():
        tell(Message("cli.note", note=note))
