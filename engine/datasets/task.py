"""The question put to a dataset: which classes, which is positive, and who stays together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from device.errors import Question, UserError
from engine.datasets.dataset import Dataset
from engine.words import describe_classes, fold, listed

MAX_CLASSES = 50
_NEGATIVE = re.compile(
    r"(healthy|normal)(controls?|volunteers?|group)?|controls?(group)?|ctrl|hc|benign|neg(ative)?"
    r"|no|false|0|健康|对照|正常|阴性"
)
_POSITIVE = re.compile(
    r"(lung|ovarian|prostate)?(cancer|carcinoma|tumou?r)|malignant|copd|diseased?|sick|cases?"
    r"|patients?|pos(itive)?|yes|true|肺癌|阳性"
)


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
    def y(self) -> np.ndarray:
        return np.array([self.classes.index(sample.label) for sample in self.dataset.samples])


def groups_of(dataset: Dataset, copies: Sequence[tuple[int, int]]) -> np.ndarray:
    """A number for each sample, shared by those that no split may part, in order of appearance.

    They are a subject's samples, likely replicates, and the rows of each pair of `copies`.
    """
    leader = list(range(len(dataset)))

    def find(row: int) -> int:
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    first: dict[tuple[int, str], int] = {}
    links = [
        (row, first.setdefault(key, row))
        for row, sample in enumerate(dataset.samples)
        for key in enumerate((sample.subject, sample.series))
        if key[1]
    ]
    for pair in (*links, *copies):
        ends = find(pair[0]), find(pair[1])
        leader[max(ends)] = min(ends)
    return np.unique([find(row) for row in range(len(dataset))], return_inverse=True)[1]


def _named(names: Sequence[str], dataset: Dataset) -> list[str]:
    present = {fold(name): name for name in dataset.class_counts}
    if unknown := [name for name in names if fold(name) not in present]:
        raise UserError(
            f"There is no class '{unknown[0]}'. There are: {listed(present.values(), 20)}."
        )
    return sorted({present[fold(name)] for name in names})


def with_classes(
    dataset: Dataset, classes: Sequence[str] = (), positive: Sequence[str] = ()
) -> Dataset:
    """The labelled samples of these classes. `positive` makes two classes: those, and the rest."""
    if dataset.class_counts:
        dataset = dataset.only([bool(s.label) for s in dataset.samples], "as they have no label")
    if classes:
        chosen = _named(classes, dataset)
        kept = [sample.label in chosen for sample in dataset.samples]
        dataset = dataset.only(kept, "as their class was not chosen")
    if positive:
        positives = _named(positive, dataset)
        negatives = [name for name in dataset.class_counts if name not in positives]
        merged = {name: "+".join(side) for side in (positives, negatives) for name in side}
        samples = tuple(replace(sample, label=merged[sample.label]) for sample in dataset.samples)
        dataset = replace(dataset, samples=samples)
    noted = replace(dataset, notes=dataset.notes + _copies(dataset) + _mixed_subjects(dataset))
    vars(noted)["twins"] = dataset.twins  # they take a while to find
    return noted


def names_within(merged: str) -> set[str]:
    """Folded: the name of a class, and those of the classes that were merged into it."""
    parts = merged.split("+")  # which a name such as HER2+ may hold itself
    return {fold("+".join(parts[i:j])) for i, j in combinations(range(len(parts) + 1), 2)}


def _mixed_subjects(dataset: Dataset) -> tuple[str, ...]:
    classes = Counter(subject for subject, _ in {(s.subject, s.label) for s in dataset.samples})
    mixed = sorted(subject for subject, count in classes.items() if count > 1)
    return (f"Subjects with samples in several classes: {listed(mixed)}.",) if mixed else ()


def _copies(dataset: Dataset) -> tuple[str, ...]:
    pairs = [f"{dataset.samples[a].name} = {dataset.samples[b].name}" for a, b in dataset.twins]
    note = (
        "Identical or near-identical readings under different subjects stay on one side of every "
        "split"
    )
    return (f"{note}: {listed(pairs)}.",) if pairs else ()


def evident_positive(classes: Sequence[str]) -> str | None:
    """The positive one of two classes, where their names tell."""
    if len(classes) != 2:
        return None

    def is_positive(name: str, other: str) -> bool:
        negates = re.fullmatch(rf"no[nt]?-?{re.escape(fold(name))}", fold(other))
        return bool(negates or _NEGATIVE.fullmatch(fold(other)) or _POSITIVE.fullmatch(fold(name)))

    verdicts = [name for name, other in (classes, classes[::-1]) if is_positive(name, other)]
    return verdicts[0] if len(verdicts) == 1 else None


def in_colour_order(classes: Collection[str]) -> list[str]:
    """The disease comes second, so that it has one colour in every plot of every study."""
    positive = evident_positive(list(classes))
    return sorted(classes, key=lambda name: (name == positive, name))


def make_task(dataset: Dataset, classes: Sequence[str] = (), positive: Sequence[str] = ()) -> Task:
    selected = with_classes(dataset, classes, positive)
    names = list(selected.class_counts)
    if not names:
        if not dataset.metadata_columns:
            raise UserError(
                "The data have no labels. Add samples.csv with the columns file, label and "
                "subject, "
                "or put each class in a subfolder. For a table, name its label column."
            )
        raise Question("The data have no labels. Which column holds the classes?", "--label COLUMN")
    if len(names) == 1:
        raise UserError(f"All samples are of one class, {names[0]}. Two or more are needed.")
    if len(names) > MAX_CLASSES:
        raise UserError(f"The label has {len(names):,} values; at most {MAX_CLASSES} classes work.")
    if len(names) == 2:
        chosen = "+".join(_named(positive, dataset)) if positive else evident_positive(names)
        if chosen is None:
            raise Question(
                f"Which class is the positive one, {names[0]} or {names[1]}? Sensitivity and MSEP "
                "depend on it.",
                "--positive CLASS",
            )
        names.sort(key=lambda name: name == chosen)
    return Task(selected, tuple(names), groups_of(selected, selected.twins))
