"""Follows a stream of bytes, and revises the proposed format until it has settled."""

import math
import time
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from device.discovery.pattern import Proposal
from device.discovery.proposal import Misfit, is_text, propose, without_announcements
from device.discovery.series import ramp_step
from device.discovery.uses import USUAL_TIMES, Uses, clock_modulus, propose_uses, rounded_rate
from device.formats import codec_for
from device.formats.lines import line_text
from device.formats.protocol import Decoded, Frame
from device.link.frame_rate import FrameRate
from device.profile import PortSettings, Profile
from device.wire import Commands, Kind

SETTLING_SECONDS = 2.5
_JUDGING_SECONDS = 0.2
_PAUSE_SECONDS = 0.08
_MOST_BYTES = 1 << 16
_FEWEST_FRAMES, _FEWEST_OF_ONE_SENSOR, _MOST_FRAMES = 5, 10, 50


@dataclass(frozen=True)
class Heard:
    """The bytes so far, with the format and the sensors that are proposed for them."""

    data: bytes = b""
    proposal: Proposal | None = None
    """None unless its frames are coming."""
    values: tuple[float, ...] = ()
    uses: Uses = Uses(())  # noqa: RUF009 - it is frozen
    rate_hz: float | None = None
    is_settled: bool = False
    misfit: str = ""
    boot_seconds: float = 0
    """How long the first frame took, where that is longer than a usual restart."""

    @property
    def last_words(self) -> str:
        """The latest line that has any, if the stream is text."""
        lines = map(line_text, reversed(self.data[-2000:].splitlines())) if self.is_text else ()
        return next((line[:100] for line in lines if any(map(str.isalnum, line))), "")

    @property
    def is_text(self) -> bool:
        return is_text(self.data)

    def profile(self, name: str, port: PortSettings) -> Profile:
        """As proposed, with the usual phases and no commands."""
        assert self.proposal and self.rate_hz
        wire = replace(self.proposal.wire, clock=self.uses.clock)
        return Profile(
            name, self.uses.sensors, rounded_rate(self.rate_hz), port=port, wire=wire,
            boot_seconds=self.boot_seconds, clock_hz=self.uses.clock_hz,
            clock_modulus=clock_modulus(wire), commands=Commands(), **USUAL_TIMES,
        )  # fmt: skip


class Listener:
    def __init__(self, now: float, given: Proposal | None = None) -> None:
        """A format that is `given` is never revised."""
        self.heard = Heard()
        self._given, self._began = given, now
        self._chunks: deque[tuple[float, bytes]] = deque()
        self._size, self._is_new = 0, False
        self._judge_at = self._propose_at = -math.inf
        self._misfit = ""
        self._adopt(given, now)

    def _adopt(self, proposal: Proposal | None, now: float) -> None:
        self._proposal, self._since = proposal, now
        self._codec = codec_for(proposal.wire) if proposal else None
        self._frames: deque[list[float]] = deque(maxlen=_MOST_FRAMES)
        self._frame_rate = FrameRate(1)
        self._first_frame_at = math.inf
        self._last_frame_at = -math.inf
        for arrival, chunk in self._chunks if self._codec else ():
            self._count(self._codec.feed(chunk), arrival)  # type: ignore[union-attr]

    def _count(self, messages: list[Decoded], now: float) -> None:
        frames = [message.values for message in messages if isinstance(message, Frame)]
        if frames:
            self._frames.extend(frames)
            # The first bunch may be what the port had in store, which says nothing of the rate.
            for _ in frames[: 1 if self._first_frame_at > now else None]:
                self._frame_rate.count(now, now)
            self._first_frame_at, self._last_frame_at = min(self._first_frame_at, now), now

    def feed(self, chunk: bytes, now: float, decoded: list[Decoded] | None = None) -> None:
        """Modbus is `decoded` by the codec that asked, as it alone knows what the replies mean."""
        if chunk:
            self._chunks.append((now, chunk))
            self._size, self._is_new = self._size + len(chunk), True
            if self._codec:
                self._count(self._codec.feed(chunk) if decoded is None else decoded, now)
        if now >= self._judge_at:
            self._judge_at = now + _JUDGING_SECONDS
            self._judge(now)
            while self._size > _MOST_BYTES and len(self._chunks) > 1:
                self._size -= len(self._chunks.popleft()[1])

    def _after_first_pause(self) -> int:
        """A board may have been in mid-frame when the port was opened."""
        offset, last = 0, self._began
        for arrival, chunk in self._chunks:
            if arrival - last > _PAUSE_SECONDS:
                return offset
            offset, last = offset + len(chunk), arrival
        return 0

    def _revise(self, data: bytes, now: float) -> None:
        old, began = self._proposal, time.perf_counter()
        try:
            new, self._misfit = propose(data, self._after_first_pause()), ""
        except Misfit as misfit:
            new, self._misfit = None, str(misfit)
        self._propose_at, self._is_new = now + 3 * (time.perf_counter() - began), False
        if not (old and new and _says_the_same(old, new)):
            self._adopt(new, now)

    def _judge(self, now: float) -> None:
        data, rate = b"".join(chunk for _, chunk in self._chunks), self._frame_rate.rate_hz
        # Binary frames prove their layout by going on fitting it.
        holds = self._proposal and self._proposal.wire.kind is Kind.BINARY and self._is_live(now)
        if not (self._given or holds) and self._is_new and now >= self._propose_at:
            self._revise(data, now)
            rate = self._frame_rate.rate_hz
        data = without_announcements(data)
        if not (self._proposal and self._is_live(now)):
            misfit = self._codec.misfit if self._codec and self._given else self._misfit
            self.heard = Heard(data, misfit=misfit)
            return
        frames = np.array(self._frames)
        uses = propose_uses(self._proposal, frames, rate)
        if uses != self.heard.uses:
            self._since = now
        is_settled = bool(rate) and (bool(self._given) or self._has_settled(frames, uses, now))
        waited = self._first_frame_at - self._began
        boot = math.ceil(waited) if rate and waited > 3 + 2 / rate and not self._given else 0
        self.heard = Heard(
            data, self._proposal, tuple(frames[-1]), uses, rate, is_settled, "", boot
        )

    def _is_live(self, now: float) -> bool:
        rate = self._frame_rate.rate_hz
        return bool(self._frames) and (not rate or now - self._last_frame_at < 1 + 3 / rate)

    def _has_settled(self, frames: np.ndarray, uses: Uses, now: float) -> bool:
        """Text on warming up may hold numbers too: one alone, or one that counts down."""
        assert self._proposal
        columns = [frames[:, self._proposal.wire.fields.index(s.field)] for s in uses.sensors]
        if not columns or now - self._since < SETTLING_SECONDS or len(frames) < _FEWEST_FRAMES:
            return False
        if len(columns) == 1:
            steps = np.diff(columns[0])
            return len(frames) >= _FEWEST_OF_ONE_SENSOR and min(steps) < 0 < max(steps)
        return len(frames) == _MOST_FRAMES or all(ramp_step(column) >= 0 for column in columns)


def _says_the_same(old: Proposal, new: Proposal) -> bool:
    """Padding changes, and a header line comes only once."""
    phrases = [sorted("".join(phrase.split()) for phrase in p.wire.phrases) for p in (old, new)]
    is_nameless = all(name.isdecimal() for name in new.wire.fields if name)
    return (
        phrases[0] == phrases[1]
        and old.wire.frame_mark == new.wire.frame_mark
        and (old.wire.kind, old.wire.types) == (new.wire.kind, new.wire.types)
        and (is_nameless or sorted(old.wire.fields) == sorted(new.wire.fields))
    )
