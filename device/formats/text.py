"""Frames as numbers among fixed text.

A wire's pattern is a list of phrases, such as `MQ2: {}` or `{},{},{}`. A frame is whole when they
have all come, in turn. Other text may stand between them, as a status word that changes.
"""

import math
import re
from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from device.formats.lines import BAD_CHECKSUM, Lines, checksum, line_text, number, without_checksum
from device.messages import Message
from device.wire import SLOT, Wire

_DIGITS = r"[-+]?(?:0[xX][\da-fA-F]+|(?:\d+(?:\.\d+|\.(?!\w)%s)?|\.\d+)(?:[eE][-+]?\d+)?)"
_DECIMAL_COMMA = r"|,\d+(?![\d:=])"
_FAILED = r"[-+]?(?i:nan|inf|ovf|null|none|err(?:or)?|n/a)\b|--*(?![\w.])"  # "ovf" is Arduino's
_EMPTY = r"(?=[,;|\t]|$)"
# A match that stands after words alone is the end of a longer label.
_LONGER_LABEL = re.compile(r"(?!.{0,200}(?<![\w-])\d).{0,200}\w +")
_ONLY_NUMBERS = re.compile(r"[^\w.]*(?:[\d.]+[^\w.]*)++")


def has_label(phrase: str) -> bool:
    """A phrase without one stands for a whole line."""
    return SLOT in phrase and any(map(str.isalnum, phrase.partition(SLOT)[0]))


def _fixed(text: str) -> str:
    """Spaces may be more or fewer, as columns are padded; and : is as good as =."""
    tokens = re.findall(r"\w+|\S", text)
    return r"\s*".join("[:=]" if token in ":=" else re.escape(token) for token in tokens)


def _gap(text: str) -> str:
    """The fixed text between two slots. Only a tab parts cells that may be empty."""
    if text == "\t":
        return r" *\t *"
    return rf"\s*{_fixed(text)}\s*" if text.strip() else r"\s+" * bool(text)


def _slot(before: str, after: str, named: bool, phrase: str) -> str:
    if not named:  # any text, up to what parts it from its neighbour
        edge = after[:1] or before.strip()[-1:] or " "
        return r"(\S*+)" if edge == " " else f"([^{re.escape(edge)}]*+)"
    digits = _DIGITS % (_DECIMAL_COMMA * ("," not in phrase))
    may_be_empty = re.search(r"[:=,;|\t] *$", before) or (not before and after[:1] in {*",;|"})
    return f"((?>{digits}|{_FAILED})" + f"|{_EMPTY}" * bool(may_be_empty) + ")"


def _expression(phrase: str, named: Sequence[bool]) -> str:
    """The regular expression of a phrase, with a group for each slot."""
    texts = phrase.split(SLOT)
    if not named:
        return f"^{_fixed(phrase)}$"
    slots = [_slot(*pair, n, phrase) for pair, n in zip(pairwise(texts), named, strict=True)]
    body = "".join(map(str.__add__, slots, [*map(_gap, texts[1:-1]), ""], strict=True))
    body += r"(?!\.\w|:\d)" + rf"\s*{_fixed(texts[-1])}" * bool(texts[-1])
    if not has_label(phrase):  # boot text may begin with a number too
        rest = r"(?:\W\D*)?$" if len(slots) > 1 else r"\W*$"
        return rf"^{_fixed(texts[0])}\s*{body}{rest}"
    label = r"(?<![\w.])" + _fixed(texts[0])
    if len(slots) == 1:
        space = r"\s+" if re.search(r"\w\s+$", texts[0]) else r"\s*"
        return rf"{label}{space}{body}(?!,\d+(?![\d:=]))"
    # A list's separator may also follow its label, and no further number may follow the list.
    joint = rf"(?:{_gap(texts[1])}|\s*)" if texts[0][-1].isalpha() else r"\s*"
    return rf"{label}{joint}{body}(?!\W*\d+(?![\d:=]))"


def _written(value: float) -> str:
    return str(int(value)) if value == value and value == int(value) else repr(value)


class Text(Lines):
    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        named = iter(map(bool, wire.fields))
        expressions = [
            _expression(phrase, [next(named) for _ in range(phrase.count(SLOT))])
            for phrase in wire.phrases
        ]
        # Fixed lines are tried first, then the longest. Each is known by its own group's number.
        phrase_of = dict(zip(expressions, wire.phrases, strict=True))
        alternatives = sorted(phrase_of, key=lambda each: (SLOT in phrase_of[each], -len(each)))
        self._search = re.compile("|".join(f"({each})" for each in alternatives)).finditer
        self._slots: dict[int, range] = {}
        groups, group = {}, 1
        for each in alternatives:
            slots = phrase_of[each].count(SLOT)
            groups[each], self._slots[group] = group, range(group + 1, group + 1 + slots)
            group += 1 + slots
        self._turns = deque(groups[each] for each in expressions)
        self._came: deque[int] = deque(maxlen=len(expressions))
        self._cells: deque[list[str]] = deque(maxlen=len(expressions))
        self._unnamed = [place for place, name in enumerate(wire.fields) if not name]

    def _read(self, line: bytes) -> list[list[float]]:
        if (checked := line if "*" in self.wire.pattern else without_checksum(line)) is None:
            self.misfit = BAD_CHECKSUM
            return []
        text, frames, is_first = line_text(checked), [], True
        for match in self._search(text):
            if is_first and _LONGER_LABEL.fullmatch(text, 0, match.start()):
                continue
            is_first, group = False, match.lastindex or 0
            self._came.append(group)
            self._cells.append([match[slot] for slot in self._slots[group]])
            if self._came == self._turns:
                frames.append(self._frame())
            elif len(self._came) == len(self._turns):
                self.misfit = Message("link.other_labels")
        if is_first and len(self._turns) == 1 and _ONLY_NUMBERS.fullmatch(text):
            count, wanted = len(re.findall(r"[\d.]+", text)), len(self.wire.fields)
            if count != wanted:
                self.misfit = Message("link.other_count", count=count, wanted=wanted)
        return frames

    def _frame(self) -> list[float]:
        values = [number(cell) for cells in self._cells for cell in cells]
        for place in self._unnamed:
            values[place] = math.nan
        self._came.clear()
        self._cells.clear()
        return values

    def encode(self, values: Sequence[float]) -> bytes:
        phrases = self.wire.phrases
        texts = (", " if all(map(has_label, phrases)) else "\r\n").join(phrases).split(SLOT)
        body = "".join(map(str.__add__, texts, [*map(_written, values), ""], strict=True)).encode()
        if self.wire.clock and not self.wire.pattern:  # Breathprint's own protocol
            return b"%s*%02X\n" % (body, checksum(body))
        return body + b"\r\n"
