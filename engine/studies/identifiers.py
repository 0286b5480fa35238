"""Removes names and other identifiers from a task, before a study or a model stores it."""

import re
from dataclasses import replace
from datetime import date

import numpy as np

from device.messages import Message
from engine.base.text import fold
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, TEST_COLUMN, Dataset
from engine.datasets.task import Task
from engine.studies.metadata import Column, column_of

_NAME = re.compile(
    r"(patient|participant|subject|person|full|first|last|middle|family|given|sur|fore|vor|nach)?"
    r"'?s?-?names?|nom|nombre|initials|.*姓名|名字"
)
_IDENTIFYING = re.compile(
    r"birth|^dob$|^born|geburt|naissance|address|street|post(al)?code|^zip|phone|mobile|e-?mail"
    r"|^mrn|^ssn|^nhs|insurance|passport|^(note|comment|remark)s?$|出生|身份证|电话|地址|住址|备注"
)
_LIKE_A_NAME = re.compile(r"(?![A-Za-z]{1,2}$)\D{2,}")
_LONGEST_MEASUREMENT = 99_999
_ADULT_DAYS = 18 * 365


def _identifies(column: Column, subjects: int) -> bool:
    if _NAME.fullmatch(fold(column.name)) or _IDENTIFYING.search(fold(column.name)):
        return True
    if not column.is_nearly_unique(subjects):
        return False
    if column.numbers is None:
        return True
    numbers = column.numbers[column.known]
    if column.is_date:  # long ago and years apart, as only births are
        long_ago = np.median(numbers) < date.today().toordinal() - _ADULT_DAYS
        return bool(long_ago and np.ptp(numbers) > _ADULT_DAYS / 2)
    return bool((numbers % 1 == 0).all() and np.median(numbers) > _LONGEST_MEASUREMENT)


def _subjects_are_names(dataset: Dataset) -> bool:
    """Whether they are names and not codes. A code has a digit in it, or is a letter or two."""
    if not dataset.subject_column:
        return False
    like_names = np.mean([bool(_LIKE_A_NAME.fullmatch(s.subject)) for s in dataset.samples])
    return bool(_NAME.fullmatch(fold(dataset.subject_column)) or like_names > 0.5)


def _mentions(text: object, names: set[str]) -> bool:
    """Whether a name stands in a plain text, or anywhere among a message's arguments."""
    if isinstance(text, Message):
        text = list(text.arguments.values())
    if isinstance(text, list):
        return any(_mentions(part, names) for part in text)
    return isinstance(text, str) and any(name in text for name in names)


def without_identifiers(task: Task, needed: str | None = None) -> Task:
    """Drops identifying columns but `needed`, which defines the splits; numbers named subjects."""
    dataset = task.dataset
    kept = {PATIENT_COLUMN, TEST_COLUMN, REVISION_COLUMN, dataset.label_column}
    kept |= {
        title
        for title in dataset.metadata_columns
        if title not in kept
        and (
            fold(title) == fold(needed or "")
            or not _identifies(column_of(dataset, title), dataset.subject_count)
        )
    }
    if named := _subjects_are_names(dataset):
        kept.discard(dataset.subject_column)
    numbers = {
        subject: f"subject {number}"
        for number, subject in enumerate(dict.fromkeys(s.subject for s in dataset.samples), 1)
    }
    anonymous = replace(dataset, samples=tuple(
        replace(
            sample,
            name=f"sample {row + 1}" if named and sample.subject in sample.name else sample.name,
            subject=numbers[sample.subject] if named else sample.subject,
            metadata={title: text for title, text in sample.metadata.items() if title in kept},
            series=sample.series and f"set {task.groups[row] + 1}",
        )
        for row, sample in enumerate(dataset.samples)
    ))  # fmt: skip
    if named:
        names = {*numbers, *(name for name, _ in dataset.left_out)}
        renamed = {a.name: b.name for a, b in zip(dataset.samples, anonymous.samples, strict=True)}
        anonymous = replace(
            anonymous,
            notes=tuple(note for note in dataset.notes if not _mentions(note, names)),
            left_out=tuple((Message("studies.a_sample"), why) for _, why in dataset.left_out),
            absent=tuple(
                (channel, tuple(renamed[name] for name in lacking if name in renamed))
                for channel, lacking in dataset.absent
            ),
        )
    return Task(anonymous, task.classes, task.groups)
