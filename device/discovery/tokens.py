"""Tells a line's readings from the digits in its labels, such as `MQ2` or `Probe 1 (pin 5)`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from device.discovery.series import interleaved_sensors, takes_turns
from device.formats.lines import number

_STAMP = (
    r"(?<![\d.:])(?:(?:19|20)\d\d[-/]\d\d?[-/]\d\d?(?:T[\d:.]+Z?)?|\d\d?/\d\d?/\d{4}"
    r"|\d\d?:\d\d?:\d\d?(?:\.\d+)?|\d+(?:\.\d+){2,})(?![\d.])"
)
_NUMBER = (
    r"(?:(?<![\w)%%])[-+])?(?:0[xX][\da-fA-F]+|(?:\d+(?:\.\d+%s)?|(?<![\w.])\.\d+)"
    r"(?:[eE][-+]?\d+(?![^\W\d]))?)"
    r"|-?\b(?i:nan|inf|ovf|null)\b(?! *[:=])|(?<=[:=,;])(?= *[,;])"
)
_TOKEN = re.compile(f"(?P<stamp>{_STAMP})|{_NUMBER % ''}")
_TOKEN_WITH_COMMA = re.compile(f"(?P<stamp>{_STAMP})|{_NUMBER % r'|,\d+'}")
_DECIMAL_COMMA = re.compile(r"(?<![\w,.])\d+,\d\d?(?![\d.:=]|,\d)")
_AFTER_LETTER = re.compile(r"[^\W\d_][-_]?$")
_AFTER_WORD = re.compile(r"[^\W\d][\s#\[(\"]+$")
_AFTER_COLON = re.compile(r"[:=][\s\"'\[({]*$")
_BEFORE_COLON = re.compile(r"[\])\"']*\s*[:=]")
_LABEL_GOES_ON = re.compile(r"[^,;|\t:=]*[:=][^\0]*\0")
_MOST_CHANNELS = 32
"""While too few lines have come to show a cycle, a number up to this is taken for a channel's."""


class Token(NamedTuple):
    start: int
    end: int
    is_number: bool = True
    """Otherwise it is text that changes, such as the time of day."""


def tokens_in(line: str) -> list[Token]:
    """All that could be a value."""
    parts = len(re.findall(r"\d[^\d,]*[;|\s][^\d]*\d", line))
    has_comma = parts and _DECIMAL_COMMA.search(line) and not re.search(r"\d\.\d|\d,\d+,\d", line)
    matches = (_TOKEN_WITH_COMMA if has_comma else _TOKEN).finditer(line)
    return [Token(*match.span(), not match["stamp"]) for match in matches]


def gaps_between(line: str, tokens: Sequence[Token]) -> list[str]:
    """The text before each token, and after the last."""
    edges = [0, *(edge for token in tokens for edge in token[:2]), len(line)]
    return [line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def values_in(lines: Sequence[str]) -> list[list[Token]]:
    """For each line, the tokens that are no part of a label. Lines that look alike are evidence."""
    tokens = list(map(tokens_in, lines))
    alike = defaultdict(list)
    for place, line in enumerate(lines):
        alike["\0".join(gaps_between(line, tokens[place])).replace(" ", "")].append(place)
    for places in alike.values():
        rows = [[lines[at][token.start : token.end] for token in tokens[at]] for at in places]
        last = places[-1]
        labels = _label_places(gaps_between(lines[last], tokens[last]), list(zip(*rows)))  # noqa: B905
        for at in places:
            tokens[at] = [token for n, token in enumerate(tokens[at]) if n not in labels]
    return tokens


def _label_places(gaps: list[str], columns: list[tuple[str, ...]]) -> set[int]:
    places = range(len(columns))
    glued = {place for place in places if _AFTER_LETTER.search(gaps[place])}
    if len(glued) == len(columns):
        # A512B498 has readings, and MQ2,MQ3 has none.
        changing = {place for place in places if not takes_turns(columns[place])}
        changing -= {place for place in places if _BEFORE_COLON.match(gaps[place + 1])}
        return {p for p in places if not changing or (p not in changing and len(gaps[p]) > 1)}
    labels = set(glued)
    for place in places[:-1]:
        if place not in glued and all(map(str.isdecimal, columns[place])):
            leads = labels.issuperset(range(place))
            if (
                (place - 1 in labels and gaps[place] in ("-", "_") and takes_turns(columns[place]))
                or _is_in_label(gaps[place:], columns[place:], leads)
                or _is_channel(columns[place:])
            ):
                labels.add(place)
    return labels


def _is_in_label(gaps: list[str], columns: list[tuple[str, ...]], leads: bool) -> bool:
    """As in `Sensor 1: 512`, `Probe 1 raw: 512`, `CH 1 512` and `1:512`."""
    before, column = gaps[0], columns[0]
    if _AFTER_COLON.search(before):
        return False
    if not (_AFTER_WORD.search(before) and (leads or len(before.strip(" °")) > 1)):
        return bool(_BEFORE_COLON.match(gaps[1])) and takes_turns(column)
    if gaps[1].isspace() and (len(gaps) == 3 or re.search(r"\w", gaps[2])):
        return takes_turns(column) and not takes_turns(columns[1])
    too_early = leads and len(columns) < 4 and max(len(column), *map(int, column)) <= _MOST_CHANNELS
    return bool(_LABEL_GOES_ON.match("\0".join(gaps[1:]))) and (too_early or takes_turns(column))


def _is_channel(columns: list[tuple[str, ...]]) -> bool:
    """As in `1,512` then `2,498`. A counter that wraps looks the same, but the rest does not."""
    channels = set(map(int, columns[0]))
    if not (1 < len(channels) == max(channels) - min(channels) + 1 and takes_turns(columns[0])):
        return False
    rows = [list(map(number, row)) for row in zip(*columns[1:], strict=True)]
    return len(columns) == 2 or interleaved_sensors(rows) > 1
