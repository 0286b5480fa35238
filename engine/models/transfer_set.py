"""A transfer set: a few labelled samples of another instrument or month, joined to a task."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.base.progress import Progress
from engine.datasets.dataset import Dataset, ImportOptions, Kind
from engine.datasets.duplicates import find_duplicates
from engine.datasets.external_set import joined, read_second
from engine.datasets.task import Task, groups_of
from engine.methods.settings import Settings
from engine.models.card import Transfer
from engine.models.class_mapping import map_classes
from engine.signals.mz_axis import used_range

_PREFIX = "transfer/"
_RENUMBERED = re.compile(r"subject \d+")
"""What a study keeps in place of a subject's name."""


@dataclass(frozen=True, eq=False)
class TransferSet:
    name: str
    dataset: Dataset
    both: Task
    """The old samples, then these. A subject or a copy in both is one group."""

    @property
    def is_new(self) -> np.ndarray:
        """A mask over `both`."""
        return np.arange(len(self.both.dataset)) >= len(self.both.dataset) - len(self.dataset)

    @property
    def for_card(self) -> Transfer:
        subjects = len(np.unique(self.both.groups[self.is_new]))
        return Transfer(self.name, self.dataset.class_counts, subjects)


def _in_classes(new: Dataset, classes: tuple[str, ...], path: Path) -> Dataset:
    try:
        places = map_classes(new.class_counts, classes)
    except UserError as error:
        none = Message("datasets.second.no_common_class", path=path, classes=listed(classes))
        raise UserError(none) from error
    new = new.only([bool(s.label) for s in new.samples], Message("datasets.left_out.no_label"))
    known = [sample.label in places for sample in new.samples]
    new = new.only(known, Message("datasets.left_out.class_not_in_first"))
    return replace(
        new, samples=tuple(replace(s, label=classes[places[s.label]]) for s in new.samples)
    )


def _is_renumbered(dataset: Dataset) -> bool:
    return all(_RENUMBERED.fullmatch(sample.subject) for sample in dataset.samples)


def transfer_set(task: Task, new: Dataset, name: str) -> TransferSet:
    """`new` has the task's columns, and only its classes."""
    if _is_renumbered(task.dataset) and new.subject_column and not _is_renumbered(new):
        raise UserError(Message("models.transfer.names_not_kept"))
    both = joined(task.dataset, new, _PREFIX)
    copies = find_duplicates(both.values, [sample.subject for sample in both.samples])
    return TransferSet(name, new, Task(both, task.classes, groups_of(both, copies)))


def read_transfer_set(
    task: Task, path: Path, options: ImportOptions, settings: Settings, progress: Progress
) -> TransferSet:
    new = read_second(task.dataset, path, options, progress, used_range(settings))
    return transfer_set(task, _in_classes(new, task.classes, path), path.absolute().name)


def read_like_study(task: Task, path: Path, settings: Settings, progress: Progress) -> TransferSet:
    """A study keeps no import options: they follow from its data, or else are the usual ones."""
    old = task.dataset
    features = f"{old.columns[0]}:{old.columns[-1]}" if old.kind is Kind.TABLE else None
    usual = ImportOptions(kind=old.kind, average_replicates=old.averaged)
    named = replace(usual, label=old.label_column, subject=old.subject_column, features=features)
    with suppress(UserError):
        return read_transfer_set(task, path, named, settings, progress)
    return read_transfer_set(task, path, usual, settings, progress)
