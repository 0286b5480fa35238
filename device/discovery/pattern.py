"""Derives a wire's pattern and field names from the lines of one frame."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from device.discovery.cycle import Line, headings
from device.discovery.phrases import phrases_in
from device.discovery.tokens import Token, values_in
from device.messages import Message
from device.wire import SLOT, Wire, distinct

_HEADER_CELLS = (r"\s*[,;|\t]\s*", r"\s+")
_GREETING = re.compile(
    r"\b(ready|start(ed|ing)|found|wait|warming|init\w*|done|ok|v\d+\.\d+)\b", re.I
)


@dataclass(frozen=True)
class Proposal:
    wire: Wire
    units: dict[str, str] = field(default_factory=dict)
    """Of the fields whose text names one."""
    asides: frozenset[str] = frozenset()
    """The fields that only comment on another, or repeat it."""


def _tidy(label: str) -> str:
    return " ".join(re.sub(r"[\"'{}$,;|:=]", " ", label).split())


def _names(lines: Sequence[Line]) -> tuple[str, ...]:
    """A value's label, with as much of what stands before and above it as tells it from others."""
    choices: list[list[str]] = []
    """For each value, its possible names, the shortest first."""
    for line, heading in zip(lines, headings(lines), strict=True):
        first = _tidy(line.values[0].labels[1]) if line.values else ""
        subject = first.rpartition(" ")[0] or first
        for phrase in line.phrases:
            labels, place = ["", ""], 0
            for value, following in zip(phrase.values, [*phrase.values[1:], None], strict=True):
                if value.labels[0]:
                    labels, place = list(map(_tidy, value.labels)), 0
                place += 1
                long = labels[1]
                names = [*labels, *[f"{subject} {long}"] * (long != first), f"{heading} {long}"]
                listed = following and not (following.labels[0] or following.is_aside)
                if value.is_aside and place > 1:
                    names = [f"{name} {value.unit}" for name in names]
                elif place > 1 or listed or not (long or heading):
                    names = [str(place), *(f"{name} {place}" for name in names)]
                choices.append(list(filter(None, map(_tidy, names))) * value.is_number)
    counts = Counter(name for names in choices for name in set(names))
    if counts["1"] > 1 and any(names[1:] for names in choices):  # several lists, each with a label
        choices = [[name for name in names if not name.isdecimal()] or names for names in choices]
    free = [next((n for n in names if counts[n] == 1), "".join(names[:1])) for names in choices]
    if set(free) == {"1"}:
        return tuple(str(place) for place in range(1, len(free) + 1))
    return distinct(free)


def _pattern(lines: Sequence[Line]) -> str | None:
    """Each label is as short as it can be. None if nothing would show where a frame begins."""
    shorts = Counter(phrase.text(False) for line in lines for phrase in line.phrases)
    texts = [[p.text(shorts[p.text(False)] > 1) for p in line.phrases] for line in lines]
    if 1 not in Counter(text for line in texts for text in line).values():
        if not (marks := {line.text for line in lines if not line.phrases}):
            return None
        marks = marks - {""} or marks
        texts = [
            t or [line.text] * (line.text in marks) for t, line in zip(texts, lines, strict=True)
        ]
    return "\n".join(text for line in texts for text in line)


def proposal_for(lines: Sequence[Line], frame_mark: str = "") -> Proposal:
    """Raises ValueError if its sensors could not be told apart."""
    if (pattern := _pattern(lines)) is None:
        lines = [replace(n, phrases=phrases_in(n.text, n.tokens, whole=True)) for n in lines]
        if (pattern := _pattern(lines)) is None:
            raise ValueError(Message("discovery.lines_alike"))
    values, names = [value for line in lines for value in line.values], _names(lines)
    return Proposal(
        Wire(fields=names, clock="", pattern=pattern, frame_mark=frame_mark),
        {name: value.unit for name, value in zip(names, values, strict=True) if value.unit},
        frozenset(name for name, value in zip(names, values, strict=True) if value.is_aside),
    )


def with_header(proposal: Proposal, lines: Sequence[Line]) -> Proposal:
    """The latest line of as many words as a list has cells names them."""
    fields = proposal.wire.fields
    if len(fields) < 2 or not all(name.isdecimal() for name in fields if name):
        return proposal
    for line in reversed(lines):
        for separator in _HEADER_CELLS[: 1 + (f"{SLOT} {SLOT}" in proposal.wire.pattern)]:
            cells = re.split(separator, line.text.strip("#/*,;| "))
            cells = cells[len(cells) > len(fields) and cells[0] in proposal.wire.pattern :]
            is_prose = (" " in line.text and _GREETING.search(line.text)) or (
                separator == r"\s+" and 2 * sum(map(_is_plain_word, cells)) > len(cells)
            )
            if len(cells) == len(fields) and not is_prose and all(map(_is_name, cells)):
                names = distinct([_tidy(c) * bool(f) for c, f in zip(cells, fields, strict=True)])
                units = {new: proposal.units.get(old, "") for old, new in zip(fields, names)}  # noqa: B905
                return Proposal(replace(proposal.wire, fields=names), units)
    return proposal


def _is_plain_word(cell: str) -> bool:
    return len(cell) > 1 and cell.rstrip(".!").isalpha() and cell.islower()


def _is_name(cell: str) -> bool:
    return bool(re.fullmatch(r"[\"']?(?!(?i:nan|inf|ovf)$)[^\W\d][^:=]{0,60}", cell))


def lines_of(texts: Sequence[str]) -> list[Line]:
    pairs = zip(texts, values_in(texts), strict=True)
    return [Line(text, tokens, phrases_in(text, tokens)) for text, tokens in pairs]


def from_marks(texts: Sequence[str], marks: set[tuple[int, Token]], frame_mark: str) -> Proposal:
    """The format of the frame whose numbers the user has marked, each by its line and its place."""
    lines, rows = lines_of(texts), sorted({row for row, _ in marks})
    frame, marked = [], []
    for row in range(max(rows[0] - 1, 0), rows[-1] + 1):
        own = {token for at, token in marks if at == row}
        if own or not lines[row].phrases:
            # The other values stay in the pattern, as they change too.
            tokens = sorted({*own, *lines[row].tokens})
            phrases = phrases_in(texts[row], tokens)
            numbers = iter(token for token in tokens if token.is_number)
            flags = [[v.is_number and next(numbers) in own for v in p.values] for p in phrases]
            frame.append(Line(texts[row], tokens, list(compress(phrases, map(any, flags)))))
            marked += [flag for each in flags if any(each) for flag in each]
    proposal = with_header(proposal_for(frame, frame_mark), lines)
    unmarked = (name for name, flag in zip(proposal.wire.fields, marked, strict=False) if not flag)
    return replace(proposal, asides=frozenset(unmarked))


def fields_of(pattern: str) -> tuple[str, ...]:
    """Names for the slots of a pattern that was typed."""
    lines = []
    for text in pattern.split("\n"):
        slots = [Token(*slot.span()) for slot in re.finditer(re.escape(SLOT), text)]
        lines.append(Line(text, slots, phrases_in(text, slots, whole=True)))
    return tuple(filter(None, _names(lines)))
