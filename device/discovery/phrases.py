"""Cuts a line into phrases, each a label and the values that follow it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from device.discovery.tokens import Token, gaps_between
from device.formats.lines import number
from device.wire import SLOT

_UNIT = re.compile(
    r" ?((?i:pp[mbt])|[mµμu]?g/m(?:\^?3|³)|[mµμ]?[VAW]|[kKM]?(?:[oO]hms?|[ΩΩ])"
    r"|(?:deg ?|[°º*�] ?)?[CF]|[℃℉°K]|% ?(?:RH|rH)?|[hk]?Pa|mbar|k?Hz|lu?x|[mµμu]s)(?![\w.]| *[:=])"
)
_LABELLED = re.compile(r"(?P<lead>.*?)(?P<label>[\w$#].*?[\w)\]%]|\w)(?P<joint>[^\w)\]%]*)")
_SEPARATOR = r"[,;|\t{](?![^(]*\))"
_DEGREES = re.compile(r"[CF℃℉K]$")
_TEXT_CELL = re.compile(r"(?<=[,;|\t])[^\W\d][\w ]*(?=[,;|\t]|$)")


@dataclass(frozen=True)
class Value:
    number: float
    labels: tuple[str, str] = ("", "")
    """Its last words, and all of them. Empty within a list."""
    unit: str = ""
    is_number: bool = True
    is_aside: bool = False
    """It stands in brackets after a reading, or gives that in other degrees."""


@dataclass
class Phrase:
    openings: tuple[str, str]
    """What stands before the first value, with the short and with the long label."""
    rest: str = ""
    values: list[Value] = field(default_factory=list)

    def text(self, long: bool) -> str:
        return re.sub(r" {2,}| *\t[\t ]+", " ", self.openings[long] + self.rest)


def _with_text_cells(line: str, tokens: Sequence[Token]) -> list[Token]:
    """In a list of numbers, a word such as OK is a cell that may change, and no label."""
    inner = [gap.strip(" ") for gap in gaps_between(line, tokens)[1:-1]]
    is_list = any(gap in (",", ";", "|", "\t") for gap in inner) or not tokens[0].start
    if not is_list or re.search(r"[:=]", "".join(inner)):
        return list(tokens)
    cells = [
        Token(*cell.span(), is_number=False)
        for cell in _TEXT_CELL.finditer(line, tokens[0].end)
        if not any(t.start < cell.end() and cell.start() < t.end for t in tokens)
    ]
    return sorted([*tokens, *cells])


def _split(gap: str, words_in_first: int | None) -> tuple[str, tuple[str, str], str] | None:
    """What comes before a value's label, the label (short and long), and what comes after it."""
    if not (parts := _LABELLED.fullmatch(gap[-200:])):
        return None
    long = parts["label"]
    if words_in_first is not None:
        if gap[len(gap.rstrip(",;|\t ")) :].strip(" ") and not re.match(r"\s*[,;|\t]", gap):
            return None  # the words belong to the value before them
        long, *others = reversed(re.split(rf"{_SEPARATOR}| {{2,}}", long))
        if not others and parts["lead"] == " ":  # perhaps after an unknown unit, or a status
            long = " ".join(long.split(" ")[-max(words_in_first, 1) :])
    short = re.split(rf"{_SEPARATOR}|[:=]", long)[-1]
    short, long = (re.sub(r"^[^\w$#]+", "", label) for label in (short, long))
    short = short if short[:1].isalpha() else long
    return gap[: -len(long + parts["joint"])], (short, long), parts["joint"]


def phrases_in(line: str, tokens: Sequence[Token], whole: bool = False) -> list[Phrase]:
    """Text between phrases is left out, since it may be a status. `whole` makes one of them all."""
    tokens = _with_text_cells(line, tokens) if tokens else []
    gaps = gaps_between(line, tokens)
    phrases: list[Phrase] = []
    unit, words_in_first = "", None
    for token, gap, after in zip(tokens, gaps, gaps[1:], strict=False):
        parts = _split(gap.removeprefix(unit), words_in_first)
        lead, labels, joint = parts or (gap, ("", ""), "")
        if words_in_first is None and (parts or token.is_number):
            words_in_first = len(labels[1].split()) or len(line)
        if phrases and not any(value.is_number for value in phrases[-1].values) and parts:
            phrases.pop()  # the time of day, before a label
        is_bare = bool(phrases) and not phrases[0].values[0].labels[0]
        if not phrases or (parts and not (whole or is_bare) and re.search(r"[^\w.]$", lead)):
            short, long = labels
            phrases.append(Phrase((short + joint, long + joint) if parts else (gap, gap)))
        else:
            phrases[-1].rest += gap
        # In A5B6C7, the C is no unit.
        found = _UNIT.match(after if token is tokens[-1] else f"{after}0")
        before, unit = unit, found[0] if found else ""
        is_aside = token is not tokens[0] and (
            lead.count("(") > lead.count(")")
            or (not parts and before != unit and all(map(_DEGREES.search, (before, unit))))
        )
        reading = number(line[token.start : token.end]) if token.is_number else math.nan
        phrases[-1].rest += SLOT
        phrases[-1].values.append(
            Value(reading, labels, unit.strip().replace("�", "°"), token.is_number, is_aside)
        )
    if phrases and not phrases[0].values[0].labels[0]:
        if len(tokens) == 1:  # 512 ppm CO
            name = gaps[-1].removeprefix(unit).strip()
            phrases[0].values = [replace(phrases[0].values[0], labels=(name, name))]
        if len(tokens) == 1 or not re.fullmatch(r"\W\D*[^\W\d]\D*", gaps[-1]):
            phrases[0].rest += gaps[-1].rstrip(",;|\t")
    return [phrase for phrase in phrases if any(value.is_number for value in phrase.values)]
