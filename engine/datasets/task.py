"""A classification task: its classes, the positive one, and the groups that no split parts."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from device.errors import Question, UserError
from device.messages import Message, listed
from engine.base.text import describe_classes, fold
from engine.datasets.dataset import Dataset
from engine.datasets.duplicates import find_duplicates
from engine.datasets.neighbours import components

MAX_CLASSES = 50
_HEALTHY = re.compile(
    r"(healthy?|normal)(controls?|volunteers?|subjects?|donors?|group)?|controls?(group)?|ctrl|hc"
    r"|no[nt]?-?(diseased?|sick|ill)|disease-?free|(健康|正常)(对照|人)?组?|对照组?"
)
_MAY_BE_HEALTHY = re.compile(
    r"(?<!un)(?<!non)(?<!non-)(?<!not)health|(?<!ab)normal|(?<!un)control|ctrl|volunteer|对照|健康"
)
_NO_AND_YES = (
    ("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("neg", "pos"),
    ("negative", "positive"), ("阴性", "阳性"),
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Task:
    dataset: Dataset
    classes: tuple[str, ...]
    """Of two classes, the second is the positive one."""
    groups: np.ndarray
    """As `groups_of` gives them."""

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def describe_classes(self) -> str:
        return describe_classes(self.dataset.class_counts, self.positive)

    @cached_property
    def duplicates(self) -> list[tuple[int, int]]:
        return _duplicates(self.dataset)

    @cached_property
    def y(self) -> np.ndarray:
        return np.array([self.classes.index(sample.label) for sample in self.dataset.samples])


def _duplicates(dataset: Dataset) -> list[tuple[int, int]]:
    return find_duplicates(dataset.values, [sample.subject for sample in dataset.samples])


def groups_of(dataset: Dataset, copies: Sequence[tuple[int, int]]) -> np.ndarray:
    """A number for each sample, shared by those that no split may part, in order of appearance.

    They are a subject's samples, likely replicates, and the rows of each pair of `copies`.
    """
    first: dict[tuple[int, str], int] = {}
    links = [
        (row, first.setdefault(key, row))
        for row, sample in enumerate(dataset.samples)
        for key in enumerate((sample.subject, sample.series))
        if key[1]
    ]
    return components(len(dataset), [*links, *copies])


def named_classes(names: Sequence[str], dataset: Dataset) -> list[str]:
    present = {fold(name): name for name in dataset.class_counts}
    if unknown := [name for name in names if fold(name) not in present]:
        raise UserError(
            Message("datasets.unknown_class", name=unknown[0], classes=listed(present.values(), 20))
        )
    return sorted({present[fold(name)] for name in names})


def with_classes(
    dataset: Dataset, classes: Sequence[str] = (), positive: Sequence[str] = ()
) -> Dataset:
    """The labelled samples of these classes. `positive` makes two classes: those, and the rest."""
    return _selected(dataset, classes, positive)[0]


def _selected(
    dataset: Dataset, classes: Sequence[str], positive: Sequence[str]
) -> tuple[Dataset, list[tuple[int, int]]]:
    """As `with_classes`, and the pairs of duplicates, which take a while to find."""
    if dataset.class_counts:
        dataset = dataset.only(
            [bool(s.label) for s in dataset.samples], Message("datasets.left_out.no_label")
        )
    if classes:
        chosen = named_classes(classes, dataset)
        kept = [sample.label in chosen for sample in dataset.samples]
        dataset = dataset.only(kept, Message("datasets.left_out.class_not_chosen"))
    if positive:
        positives = named_classes(positive, dataset)
        negatives = [name for name in dataset.class_counts if name not in positives]
        merged = {name: "+".join(side) for side in (positives, negatives) for name in side}
        samples = tuple(replace(sample, label=merged[sample.label]) for sample in dataset.samples)
        dataset = replace(dataset, samples=samples)
    samples, notes = dataset.samples, list(dataset.notes)
    if duplicates := _duplicates(dataset):
        pairs = listed(f"{samples[a].name} = {samples[b].name}" for a, b in duplicates)
        notes.append(Message("datasets.note.duplicates", pairs=pairs))
    counts = Counter(subject for subject, _ in {(s.subject, s.label) for s in samples})
    if mixed := sorted(subject for subject, count in counts.items() if count > 1):
        notes.append(Message("datasets.note.mixed_subjects", names=listed(mixed)))
    return replace(dataset, notes=tuple(notes)), duplicates


def names_within(merged: str) -> set[str]:
    """Folded: the name of a class, and those of the classes that were merged into it."""
    parts = merged.split("+")  # which a name such as HER2+ may hold itself
    return {fold("+".join(parts[i:j])) for i, j in combinations(range(len(parts) + 1), 2)}


def evident_positive(classes: Sequence[str], column: str = "") -> str | None:
    """Of two classes, the one that is not healthy, where the other plainly is.

    `column` is the label's: yes under "healthy" is no disease.
    """
    if len(classes) != 2:
        return None
    for name, other in (classes, classes[::-1]):
        own, rival = fold(name), fold(other)
        if (rival, own) in _NO_AND_YES:
            return None if _MAY_BE_HEALTHY.search(fold(column)) else name
        healthy = _HEALTHY.fullmatch(rival) or re.fullmatch(rf"no[nt]?-?{re.escape(own)}", rival)
        if healthy and not (_HEALTHY.fullmatch(own) or _MAY_BE_HEALTHY.search(own)):
            return name
    return None


def in_colour_order(classes: Collection[str]) -> list[str]:
    """The classes with the disease second, so that it has one colour in every plot."""
    positive = evident_positive(list(classes))
    return sorted(classes, key=lambda name: (name == positive, name))


def make_task(dataset: Dataset, classes: Sequence[str] = (), positive: Sequence[str] = ()) -> Task:
    selected, duplicates = _selected(dataset, classes, positive)
    names = list(selected.class_counts)
    if not names:
        if not dataset.metadata_columns:
            raise UserError(Message("datasets.no_labels"))
        raise Question(Message("datasets.ask.label"), "--label COLUMN")
    if len(names) == 1:
        raise UserError(Message("datasets.one_class", name=names[0]))
    if len(names) > MAX_CLASSES:
        raise UserError(Message("datasets.too_many_classes", count=len(names), most=MAX_CLASSES))
    if len(names) == 2:
        evident = evident_positive(names, dataset.label_column or "")
        chosen = "+".join(named_classes(positive, dataset)) if positive else evident
        if chosen is None:
            raise Question(
                Message("datasets.ask.positive", first=names[0], second=names[1]),
                "--positive CLASS",
            )
        names.sort(key=lambda name: name == chosen)
    return Task(selected, tuple(names), groups_of(selected, duplicates))
