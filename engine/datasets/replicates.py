"""Replicates: finding them where no subject is given, and taking each subject's mean."""

__lazy_modules__ = ["scipy.special"]

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from scipy.special import bdtrc

from device.errors import Question, UserError
from device.messages import Message, sentences
from engine.datasets.dataset import Dataset, Sample, checksum
from engine.datasets.duplicates import alike_by_chance
from engine.datasets.neighbours import MOST_REPLICATES, Neighbours
from engine.datasets.sheet import NO_SUBJECTS

_FEWEST_SUBJECTS, _FEWEST_SAMPLES, _MANY_SUBJECTS = 3, 12, 20
_MOST_COMPARED = 20_000
_MOST_COLUMNS = 100
_PURE, _CHANCE = 0.9, 1e-4
_WORD = re.compile(r"\d+|[^\W\d_]+")
_ENDING = re.compile(r"(\.[a-z]\w{1,4})+$", re.IGNORECASE)
_BRUKER_SHOT = re.compile(r"[/\\]\d+[/\\]\d+S(Lin|Ref)\b.*", re.IGNORECASE)
_COUNTED = re.compile(r"(.+?)(?:[ _-]\(?(?:r|rep|run)?\d{1,2}\)?|(?<=\d)[ _-]?[a-h])", re.I)


def name_prefix(path: PurePosixPath) -> str:
    """Of a file in a class folder: cancer/P01/a.csv and cancer/P01_2.csv both give cancer/P01."""
    if len(path.parts) > 2:
        return str(path.parent)
    match = _COUNTED.fullmatch(path.stem)
    return f"{path.parent}/{match[1] if match else path.stem}"


def prefixes_name_subjects(prefixes: list[str], labels: list[str]) -> bool:
    """Whether each class has several. In cancer_1 and cancer_2, the number is the person."""
    counts = Counter(label for label, _ in set(zip(labels, prefixes, strict=True)))
    return min(counts.values()) >= _FEWEST_SUBJECTS


def _stems(names: list[str]) -> Iterator[list[str]]:
    """The names less a part that may count replicates: P01_2, 2_P01, P01_rep2_plate4."""
    names = [_ENDING.sub("", name) for name in names]
    words = [list(_WORD.finditer(name)) for name in names]
    for first, last in ((-1, -1), (-2, -1), (-3, -1), (-4, -1), (-2, -2), (0, 0), (1, 1)):
        yield [
            (name[: w[first].start()] + name[w[last].end() :]).strip(" _-.(/\\)")
            if len(w) > max(-first, first, 1)
            else name
            for name, w in zip(names, words, strict=True)
        ]


class _Evidence:
    """Whether a key for each sample tells which samples are one subject's."""

    def __init__(self, dataset: Dataset) -> None:
        self.labels = np.unique([s.label for s in dataset.samples], return_inverse=True)[1]
        self.neighbours = Neighbours(dataset.values)
        self.linked = dataset.subject_count < len(dataset)

    def leaves_subjects(self, keys: np.ndarray) -> bool:
        """Whether the keys are many enough to name people, and not batches or classes."""
        count = keys.max() + 1
        by_class = np.bincount(np.unique(self.labels * count + keys) // count)
        small = len(keys) <= MOST_REPLICATES * count or count >= _MANY_SUBJECTS
        return bool(
            count < len(keys) and small and 2 * np.sum(by_class >= _FEWEST_SUBJECTS) > len(by_class)
        )

    def shows_subjects(self, texts: list[str], by_name: bool) -> bool:
        """Whether samples of one key share a class beyond chance, or are each other's nearest."""
        _, first, keys = np.unique(texts, return_index=True, return_inverse=True)
        if not self.leaves_subjects(keys):
            return False
        later = np.flatnonzero(first[keys] != np.arange(len(keys)))
        same = int(np.sum(self.labels[later] == self.labels[first[keys[later]]]))
        chance = np.mean(np.bincount(self.labels)[self.labels[later]]) / len(keys)
        # Names that are built like replicates' are evidence in themselves.
        beyond_chance = by_name or bdtrc(same - 1, len(later), chance) < _CHANCE
        if same >= _PURE * len(later) and chance < 1 and beyond_chance:
            return True
        own = keys[self.neighbours.probes]
        repeated = np.bincount(keys)[own] > 1
        beside = (keys[self.neighbours.nearest[:, 0]] == own)[repeated]
        chance = (np.bincount(keys).max() - 1) / (len(keys) - 1)
        # Neighbours come in pairs, so only half of them count.
        p = bdtrc(beside.sum() // 2 - 1, len(beside) // 2, chance)
        return bool(not self.linked and 2 * beside.sum() > len(beside) and p < _CHANCE)


def _with_series(dataset: Dataset, series: list[str], how: str) -> Dataset:
    samples = (replace(s, series=key) for s, key in zip(dataset.samples, series, strict=True))
    note = sentences(how, Message("datasets.note.one_subject"))
    notes = (*(each for each in dataset.notes if each != NO_SUBJECTS), note)
    return replace(dataset, samples=tuple(samples), notes=notes)


def with_replicates_linked(dataset: Dataset) -> Dataset:
    """Links replicates by a column, by names, or else by values. Given subjects stand."""
    subjects = [sample.subject for sample in dataset.samples]
    if len(set(subjects)) < len(subjects):
        return dataset
    spots = [_BRUKER_SHOT.sub("", subject) for subject in subjects]
    if len(set(spots)) < len(spots):
        dataset = _with_series(dataset, spots, Message("datasets.note.shots"))
    if len(dataset) < _FEWEST_SAMPLES:
        return dataset
    evidence = _Evidence(dataset)
    found: list[tuple[list[str], str]] = []
    for title in dataset.metadata_columns[:_MOST_COLUMNS]:
        keys = [sample.metadata[title] or sample.name for sample in dataset.samples]
        filled = np.mean([bool(sample.metadata[title]) for sample in dataset.samples])
        if filled >= _PURE and evidence.shows_subjects(keys, by_name=False):
            how: str = Message("datasets.note.replicates_by_column", title=title)
            found.append(([f"{title} {key}" for key in keys], how))
    for stems in _stems(spots):
        if evidence.shows_subjects(stems, by_name=True):
            example = Counter(stems).most_common(1)[0][0]
            found.append((stems, Message("datasets.note.replicates_by_name", example=example)))
    # Of several, the widest: a patient's samples include each sample's shots.
    series, how = min(found, key=lambda each: len(set(each[0])), default=(subjects, ""))
    if len(set(series)) < dataset.subject_count:
        return _with_series(dataset, series, how)
    return dataset if dataset.subject_column or evidence.linked else _by_values(dataset, evidence)


def _by_values(dataset: Dataset, evidence: _Evidence) -> Dataset:
    radius = evidence.neighbours.radius()
    if radius is None or len(dataset) < _MANY_SUBJECTS or alike_by_chance(dataset.values):
        return dataset
    if len(dataset) > _MOST_COMPARED:
        raise Question(
            Message("datasets.ask.subject"), "--subject COLUMN", dataset.metadata_columns
        )
    if not evidence.leaves_subjects(sets := evidence.neighbours.sets(radius)):
        return dataset
    first = np.unique(sets, return_index=True)[1][sets]
    series = [dataset.samples[row].name for row in first]
    return _with_series(dataset, series, Message("datasets.note.replicates_by_values"))


def average_replicates(dataset: Dataset) -> Dataset:
    if dataset.subject_column is None and dataset.subject_count == len(dataset):
        raise UserError(Message("datasets.averaging_needs_subjects"))
    members: dict[tuple[str, str], list[int]] = {}
    for row, sample in enumerate(dataset.samples):
        subject = sample.series or sample.subject or sample.name
        members.setdefault((subject, sample.label), []).append(row)
    several_classes = len(members) > len({subject for subject, _ in members})
    samples, means = [], []
    for (subject, label), rows in members.items():
        first, *others = (dataset.samples[row].metadata for row in rows)
        shared = {
            key: value if all(o[key] == value for o in others) else ""
            for key, value in first.items()
        }
        name = f"{subject} ({label})" if several_classes else subject
        polarity = max(dataset.samples[row].polarity for row in rows)  # one, or none stated
        replicates = tuple(map(checksum, dataset.values[rows]))
        samples.append(
            Sample(name, label, subject, shared, polarity=polarity, replicates=replicates)
        )
        means.append(np.ma.masked_invalid(dataset.values[rows]).mean(0).filled(np.nan))
    note = Message("datasets.note.averaged", before=len(dataset), after=len(samples))
    return replace(
        dataset,
        values=np.array(means, np.float32),
        samples=tuple(samples),
        averaged=True,
        notes=(*dataset.notes, note),
    )
