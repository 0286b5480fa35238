"""Finds the repeating cycle of lines that makes up one frame."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise
from operator import eq

from device.discovery.phrases import Phrase, Value
from device.discovery.series import changing_columns, interleaved_sensors, ramp_step
from device.discovery.tokens import Token

HOUSEKEEPING = re.compile(r"heap|batt|rssi|uptime|debug|free.?(mem|ram)|checksum|crc|^id$", re.I)
_WARMING_UP = re.compile(
    r"calibrating|warming|warm.?up|heating|preheat|stabili[sz]ing|settling|wait|预热|加热|校准",
    re.I,
)
_WORD = re.compile(r"[一-鿿]|[^\W\d_]{2,}")
_FEWEST_CYCLES, _MOST_CYCLES = 2, 6
_LEAST_SHARE = 0.7

type Key = tuple[str, ...]


@dataclass(frozen=True)
class Line:
    text: str
    tokens: list[Token]
    phrases: list[Phrase]

    @cached_property
    def values(self) -> list[Value]:
        return [value for phrase in self.phrases for value in phrase.values]

    @property
    def numbers(self) -> list[float]:
        return [value.number for value in self.values]

    def key(self, long: bool) -> Key:
        """The same for lines that differ only in their values and their padding."""
        texts = [phrase.text(long) for phrase in self.phrases]
        return tuple("".join(text.split()) for text in texts) or ("", self.text)


@dataclass(frozen=True)
class Cycle:
    lines: list[Line]
    share: float
    """Of the stream's latest numbers, those that it accounts for."""


def _grouped(keys: Sequence[Key]) -> dict[Key, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _is_status(alike: list[Line]) -> bool:
    """A countdown, or the firmware's word on itself. A frame must not depend on these."""
    text, values = alike[-1].text, alike[-1].values
    if not 0 < len(values) <= 2:
        return False
    ramps = list(map(ramp_step, changing_columns([line.numbers for line in alike[-6:]]).T))
    return bool(
        _WARMING_UP.search(text)
        or all(HOUSEKEEPING.search(value.labels[1]) for value in values)
        or (ramps and all(ramps) and len(_WORD.findall(text)) >= 3)
    )


def headings(lines: Sequence[Line]) -> list[str]:
    """For each line of a frame, the nearest words that stand above it on a line of their own."""
    heading, found = "", []
    for line in [*lines, *lines]:
        heading = line.text if not line.phrases and _WORD.search(line.text) else heading
        found.append(heading)
    return found[len(lines) :]


class _Stream:
    def __init__(self, lines: Sequence[Line], long: bool) -> None:
        keys = [line.key(long) for line in lines]
        places = _grouped(keys)
        status = {key for key in places if _is_status([lines[at] for at in places[key]])}
        self.kept = [at for at, key in enumerate(keys) if key not in status]
        self.lines, self.keys = [lines[at] for at in self.kept], [keys[at] for at in self.kept]
        self.places = _grouped(self.keys)
        self._interleaved: dict[Key, int] = {}

    def _sensors_under(self, key: Key) -> int:
        if key not in self._interleaved:
            rows = [self.lines[at].numbers for at in self.places[key]]
            self._interleaved[key] = interleaved_sensors(rows)
        return self._interleaved[key]

    def _is_one_frame(self, frame: list[int]) -> bool:
        """A line comes twice in it if, and only if, it stands for two sensors."""
        lines = [self.lines[at] for at in frame]
        above = headings(lines)
        for key, places in _grouped([self.keys[at] for at in frame]).items():
            if count := len(lines[places[0]].values):
                sensors, times = self._sensors_under(key), len(places)
                told_apart = count == 1 or len({above[at] for at in places}) == times
                if sensors != times and not (told_apart and times % sensors == 0):
                    return False
        return True

    def cycle_from(self, lead: Key) -> tuple[list[int], float] | None:
        """What comes once between each of this line's latest returns; and its share of all."""
        marks = self.places[lead][-_MOST_CYCLES - 1 :]
        rounds = list(pairwise(marks))
        if len(rounds) < _FEWEST_CYCLES:
            return None
        if len(self.keys) - marks[-1] > 2 * max(end - start for start, end in rounds) + 2:
            return None
        counts = [Counter(self.keys[start:end]) for start, end in rounds]
        votes = Counter(pair for count in counts for pair in count.items())
        parts = {key: n for (key, n), found in votes.items() if found >= 0.8 * len(rounds)}
        whole = [
            each
            for each, count in zip(rounds, counts, strict=True)
            if all(count[key] == n for key, n in parts.items())
        ]
        frame = [at for at in range(*whole[-1]) if self.keys[at] in parts] if whole else []
        if not any(self.lines[at].values for at in frame) or not self._is_one_frame(frame):
            return None
        sizes = {at: len(self.lines[at].values) for at in range(marks[0], len(self.keys))}
        explained = sum(size for at, size in sizes.items() if self.keys[at] in parts)
        return frame, explained / sum(sizes.values())

    def from_its_start(self, frame: list[int], first: int) -> list[int]:
        """Turned so that it begins as the stream did, under the text that heads it."""
        keys = [self.keys[at] for at in frame]
        known = set(keys)
        kept = zip(self.kept, self.keys, strict=True)
        came = [key for at, key in kept if at >= first and key in known]
        came = list(dropwhile(lambda key: not key[0], came))[: len(keys)]
        valued = [n for n, key in enumerate(keys) if key[0]]
        turn = max(valued, key=lambda n: sum(map(eq, keys[n:] + keys[:n], came, strict=False)))
        cut = valued[valued.index(turn) - 1] + 1
        return frame[cut:] + frame[:cut]


def find_cycle(lines: Sequence[Line], first: int) -> Cycle | None:
    """The frame that explains the latest lines. One is known to begin at or after `first`."""
    found: list[Cycle] = []
    for long in (True, False):  # a label may begin with a status that changes
        stream, tried = _Stream(lines, long), set[Key]()
        for lead in dict.fromkeys(reversed(stream.keys)):
            if lead not in tried and (cycle := stream.cycle_from(lead)):
                frame = stream.from_its_start(cycle[0], first)
                tried.update(stream.keys[at] for at in frame if stream.lines[at].values)
                found.append(Cycle([stream.lines[at] for at in frame], cycle[1]))
        if found := [cycle for cycle in found if cycle.share >= _LEAST_SHARE]:
            best = max(cycle.share for cycle in found)
            near = [cycle for cycle in found if cycle.share >= best - 0.01]
            return max(near, key=lambda cycle: sum(len(line.values) for line in cycle.lines))
    return None
