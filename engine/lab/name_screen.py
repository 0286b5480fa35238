"""Keeps the names that the records know out of typed values, such as a histology."""

import re
from collections.abc import Iterable
from functools import cache

from engine.records.db.keys import plain
from engine.records.patient import Patient

WITHHELD = "(withheld)"
_HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
_WORD = re.compile(rf"[{_HAN}]|[^\W\d_{_HAN}]+")


def _words(text: str) -> list[str]:
    """Chinese has no spaces, so each character counts as a word."""
    return [word for part in text.split() for word in _WORD.findall(plain(part))]


def _name_words(name: str) -> list[str]:
    """None of a stand-in such as Control 12."""
    return [] if name.isascii() and re.search(r"\d", name) else _words(name)


class NameScreen:
    """A value of the `vocabulary` always passes: a Mr Lung may have lung cancer."""

    def __init__(self, names: Iterable[str], vocabulary: Iterable[str]) -> None:
        spelled = (tuple(sorted(_name_words(name))) for name in names)
        self._names = {words for words in spelled if len("".join(words)) > 1}
        self._lengths = set(map(len, self._names))
        self._vocabulary = set(map(plain, vocabulary))
        self._read, self._own_words = cache(self._reading), cache(_name_words)

    def _reading(self, text: str) -> tuple[bool, set[str]]:
        """Whether it holds anyone's whole name; and its words that may be part of one."""
        words = [] if plain(text) in self._vocabulary else _words(text)
        runs = (
            tuple(sorted(words[at : at + n])) for n in self._lengths for at in range(len(words))
        )
        return not self._names.isdisjoint(runs), {word for word in words if len(word) > 1}

    def __call__(self, text: str, patient: Patient | None = None) -> str:
        """Of the patient's own name one word is enough, and so is the birth date."""
        has_name, words = self._read(text)
        if patient and text and not has_name:
            has_name = not words.isdisjoint(self._own_words(patient.name))
            has_name |= bool(patient.birth_date) and str(patient.birth_date) in text
        return WITHHELD if has_name else text
