"""Classes from the names of files, where there is neither a sample sheet nor class folders."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, zip_longest
from pathlib import PurePosixPath
from statistics import median

from device.messages import Message, listed
from engine.base.text import fold, unify
from engine.datasets.dataset import ImportOptions, Sample
from engine.datasets.sheet import NO_SUBJECTS, Sheet, label_and_subject

_DELIMITER = re.compile(r"[\s_.()-]+")
_COUNTER = re.compile(r"^\d+(?=\D{3})|\d+$")
_WORD = re.compile(r"[^\W\d_]{2}|[^\x00-\u2fff]")  # one Chinese character is a word


def sheet_from_names(
    samples: Sequence[Sample], files: Sequence[str], options: ImportOptions
) -> Sheet:
    """The parts of each sample's file name are metadata. The only wordy one is the label."""
    parts = _parts(files)
    columns = {f"name part {number}": part for number, part in enumerate(parts, 1)}
    label, subject = label_and_subject(columns, options)
    words = [title for title, part in columns.items() if title != subject and _names_classes(part)]
    label = label or (words[0] if len(words) == 1 else None)
    if label:
        notes = [Message("datasets.note.classes_from_names", classes=_values(columns[label]))]
        notes += [NO_SUBJECTS] * (not subject)
    else:
        notes = [
            Message("datasets.note.name_part", title=t, values=_values(part))
            for t, part in columns.items()
        ]
    named = [
        replace(
            sample,
            label=columns[label][row] if label else "",
            subject=columns[subject][row] if subject else sample.subject,
            metadata={title: part[row] for title, part in columns.items()},
        )
        for row, sample in enumerate(samples)
    ]
    return Sheet(named, label, subject, notes)


def _values(part: list[str]) -> str:
    return listed(sorted(set(part) - {""}))


def _parts(files: Sequence[str]) -> list[list[str]]:
    """Each way in which the names sort the files into sets, with a value for each file."""
    stems = (PurePosixPath(name.removesuffix(".gz")).stem for name in files)
    names = [list(filter(None, _DELIMITER.split(stem))) for stem in stems]
    common = set.intersection(*({fold(w) for w in name if w.isalpha()} for name in names))
    names = [[word for word in name if fold(word) not in common] for name in names]
    if len(set(map(len, names))) > 1:  # green_tea_1 beside coffee_1
        names = [_with_words_joined(name) for name in names]
    parts: dict[tuple[int, ...], list[str]] = {}
    for words in zip_longest(*names, fillvalue=""):
        part = _without_counters(unify(words))
        if 1 < len(set(part)) <= len(part) / 2:
            places = {value: place for place, value in enumerate(dict.fromkeys(part))}
            sets = tuple(places[value] for value in part)
            if sets not in parts or not _names_classes(parts[sets]):
                parts[sets] = part
            elif _names_classes(part):  # lung_cancer_1 beside healthy_control_1
                parts[sets] = list(map(" ".join, zip(parts[sets], part, strict=True)))
    return list(parts.values())


def _with_words_joined(name: list[str]) -> list[str]:
    runs = ((wordy, list(run)) for wordy, run in groupby(name, lambda w: bool(_WORD.search(w))))
    return [word for wordy, run in runs for word in ([" ".join(run)] if wordy else run)]


def _without_counters(words: list[str]) -> list[str]:
    """tea1, tea2 and tea3 are one class, but CO and CO2 are two."""
    stems = {word: _COUNTER.sub("", word).strip() for word in words}
    forms = Counter(map(fold, stems.values()))
    counts = median(forms.values()) >= 3 or 2 * len(stems) > len(words)
    return unify([stems[word] for word in words]) if counts and len(forms) > 1 else words


def _names_classes(part: list[str]) -> bool:
    """Words that differ by more than a number, as day1 and day2 do not."""
    stems = {_COUNTER.sub("", word) for word in part}
    return len(stems) > 1 and all(map(_WORD.search, set(part)))
