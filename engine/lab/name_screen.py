"""Keeps the names that the records know out of typed values, such as a histology."""

import re
from collections.abc import Iterable
from functools import cache

from engine.records.db.keys import plain
from engine.records.patient import Patient

WITHHELD = "(withheld)"
_SHORTEST, _SHORTEST_IN_LATIN = 2, 6


def _words(text: str) -> list[str]:
    """Chinese has no spaces, so a change of script parts words too."""
    return [
        part for word in text.split() for part in re.findall(r"[a-z]+|[^\W\d_a-z]+", plain(word))
    ]


class NameScreen:
    """A value of the `vocabulary` always passes: a Mr Lung may have lung cancer."""

    def __init__(self, names: Iterable[str], vocabulary: Iterable[str]) -> None:
        spelled = {"".join(order) for words in map(_words, names) for order in (words, words[::-1])}
        self._names = {
            name
            for name in spelled
            if len(name) >= (_SHORTEST_IN_LATIN if name.isascii() else _SHORTEST)
        }
        self._lengths = set(map(len, self._names))
        self._vocabulary = set(map(plain, vocabulary))
        self._look_at = cache(self._judge)

    def _judge(self, text: str) -> tuple[bool, set[str]]:
        """Whether it holds anyone's whole name; and its words that may be part of one."""
        if plain(text) in self._vocabulary:
            return False, set()
        letters = "".join(words := _words(text))
        runs = (letters[at : at + n] for n in self._lengths for at in range(len(letters) - n + 1))
        return not self._names.isdisjoint(runs), {w for w in words if len(w) >= _SHORTEST}

    def __call__(self, text: str, patient: Patient | None = None) -> str:
        """Of the patient's own name one word is enough, and so is the birth date."""
        has_name, words = self._look_at(text)
        if patient and words and not words.isdisjoint(_words(patient.name)):
            return WITHHELD
        return (
            WITHHELD
            if has_name or (patient and str(patient.birth_date) in text and patient.birth_date)
            else text
        )
