"""Normalising, comparing and sorting typed names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from device.errors import UserError
from device.messages import Message, listed

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\u200b\ufeff]")
_SPACING = re.compile(r"(?<!\d)[ _]|[ _](?!\d)")
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0+$")


def tidy(text: str) -> str:
    """One space between words, none around them, and accents in one form."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """The key under which spellings that differ only in case or spaces are the same."""
    key = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return _WHOLE_NUMBER.sub(r"\1", _SPACING.sub("", key).rstrip("."))


def unify(values: Sequence[str]) -> list[str]:
    """Each value in the commonest spelling among those that fold alike."""
    counts = Counter(values)
    usual: dict[str, str] = {}
    for spelling, _ in counts.most_common():
        usual.setdefault(fold(spelling), tidy(spelling))
    spelled = {spelling: usual[fold(spelling)] for spelling in counts}
    return [spelled[value] for value in values]


def places_of(wanted: Sequence[str], present: Sequence[str]) -> list[int]:
    """Where each wanted sensor or feature stands, however it is spelled."""
    position = {fold(name): column for column, name in enumerate(present)}
    if lacking := [name for name in wanted if fold(name) not in position]:
        raise UserError(Message("base.features_lacking", names=listed(lacking)))
    return [position[fold(name)] for name in wanted]


def describe_classes(counts: dict[str, int], positive: str | None) -> str:
    classes = (
        Message("base.positive_class" if name == positive else "base.class", count=count, name=name)
        for name, count in counts.items()
    )
    return listed(classes, 20)


def natural_order(text: str) -> list[str]:
    """A sort key that puts 2 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]
