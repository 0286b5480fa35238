"""Puts a column's values in order of time: as dates, as numbers, or by the numbers in them.

Where values can be read in several ways, all of those must give the same order.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import pairwise, product
from typing import Any

from device.errors import UserError
from device.messages import Message, listed
from engine.base.dates import read_date

type _Keys = dict[str, Any]
"""One reading of the values: a sort key for each."""

_YEAR = re.compile(r"(19|20)\d\d")
_PART = re.compile(r"(?:(?<!\S)-)?\d+|[A-Z]?[a-z]+|[^\W\d_]+")
_DAY_AND_MONTH = re.compile(r"\d\d?[/-]\d\d?")
_SHORT_DATE = re.compile(r"(\d\d?)([-/. ])(\d\d?|[a-z]{3,})\2(\d\d?)\b(.*)", re.IGNORECASE)
_MONTH = re.compile(r"(\d\d?|[a-z]{3,})[-/., ]+((?:19|20)\d\d)", re.IGNORECASE)
_MONTH_LAST = re.compile(r"((?:19|20)\d\d)[-/ ]+([a-z]{3,})", re.IGNORECASE)
_UNSEPARATED = re.compile(r"([0-3]?\d)([0-3]\d)((?:19|20)\d\d)")


def _full_year(digits: str) -> int:
    return int(digits) + (1900 if int(digits) > 68 else 2000)  # as strptime has it


def _date(text: str, day_first: bool | None, year_first: bool) -> date:
    """As `read_date`, and also a month, a year of two digits, or 31012020."""
    if found := _MONTH.fullmatch(text):
        text = f"{found[2]}-{found[1]}-1"
    elif found := _MONTH_LAST.fullmatch(text):
        text = f"{found[1]}-{found[2]}-1"
    elif found := _UNSEPARATED.fullmatch(text):
        text = "/".join(found.groups())
    elif found := _SHORT_DATE.fullmatch(text):
        first, joint, middle, last, time = found.groups()
        if year_first and len(first) == 2:
            text = f"{_full_year(first)}-{middle}-{last}{time}"
        elif len(last) == 2:
            text = f"{first}{joint}{middle}{joint}{_full_year(last)}{time}"
    return read_date(text, day_first)


_DATE_READERS = [
    partial(_date, day_first=day, year_first=year)
    for day, year in product((True, False, None), (False, True))
]


def _number(text: str) -> float:
    if "_" in text or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(text)
    return number


def _grouped_number(text: str) -> float:
    if not re.fullmatch(r"\d{1,3}(,\d{3})*", text):
        raise ValueError(text)
    return float(text.replace(",", ""))


def _readings(texts: Collection[str], readers: Iterable[Callable[[str], Any]]) -> list[_Keys]:
    """Of the readers that can read all the values."""
    found = []
    for read in readers:
        with suppress(ValueError):
            found.append({text: read(unicodedata.normalize("NFKC", text)) for text in texts})
    return found


def _by_their_numbers(texts: Collection[str]) -> list[_Keys]:
    """batch2 and batch10, or run A and run B: the same words around numbers or single letters."""
    parts = {text: _PART.findall(unicodedata.normalize("NFKC", text)) for text in texts}
    if len(set(map(len, parts.values()))) > 1:
        return []
    fields: list[list[Any]] = []
    for field in zip(*parts.values(), strict=True):
        words = [part.casefold() for part in field]
        if all(word.lstrip("-").isdecimal() for word in words):
            is_year = all(map(_YEAR.fullmatch, words))  # as in Q1 2020
            fields.insert(0 if is_year else len(fields), list(map(int, words)))
        elif len(set(words)) == 1 or all(len(word) == 1 and word.isascii() for word in words):
            fields.append(words)
        else:
            return []
    keys = {text: tuple(field[place] for field in fields) for place, text in enumerate(parts)}
    if all(map(_DAY_AND_MONTH.fullmatch, texts)):
        return [keys, {text: key[::-1] for text, key in keys.items()}]
    return [keys]


def in_time_order(values: Iterable[str], column: str) -> dict[str, list[str]]:
    """Each point in time by a name, earliest first, with the values that stand for it."""
    texts = sorted(set(values))
    dates = _readings(texts, _DATE_READERS)
    readings = [keys for keys in dates if len(set(keys.values())) > 1]
    readings = readings or _readings(texts, [_number, _grouped_number])
    if not readings and not dates:
        _check_not_partly_dates(texts, column)
    readings = readings or _by_their_numbers(texts) or dates  # times of one day, perhaps
    if not readings:
        raise UserError(Message("studies.forward.no_order", column=column, values=listed(texts, 8)))
    keys, *others = readings
    ordered = sorted(texts, key=keys.__getitem__)
    for other, (a, b) in product(others, pairwise(ordered)):
        if other[a] > other[b] or (other[a] == other[b]) != (keys[a] == keys[b]):
            raise UserError(Message("studies.forward.ambiguous", column=column, first=a, second=b))
    alike: dict[Any, list[str]] = {}
    for text in ordered:
        alike.setdefault(keys[text], []).append(text)
    return {
        str(key) if isinstance(key, date) and len(own) > 1 else own[0]: own
        for key, own in alike.items()
    }


def _check_not_partly_dates(texts: list[str], column: str) -> None:
    """Dates that cannot all be read in one way must not be sorted as if they were codes."""
    odd = [text for text in texts if not _readings([text], _DATE_READERS)]
    if not odd:
        raise UserError(Message("studies.forward.mixed_dates", column=column))
    if len(odd) < len(texts):
        raise UserError(Message("studies.forward.no_dates", column=column, values=listed(odd)))
