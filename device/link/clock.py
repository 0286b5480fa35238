"""When each frame was measured. The PC's calendar plays no part, so setting it changes nothing."""

import math

from device.profile import Profile

_USUAL_WRAPS = sorted(
    [*(2**bits for bits in (7, 8, 12, 15, 16, 24, 31, 32)), *(10**n for n in range(1, 10))]
)
_SLACK_SECONDS = 5.0
_SETTLING_SECONDS = 0.5
_LONGEST_BUNCH_SECONDS = 0.4


class InstrumentClock:
    """Times frames by the instrument's counter or clock, so that each lost one shows as a gap."""

    def __init__(self, profile: Profile, real_time: bool) -> None:
        """Only the simulator runs faster than `real_time`."""
        self._hz = profile.clock_hz or profile.rate_hz
        self._step = self._hz / profile.rate_hz
        self._modulus, self._real_time = profile.clock_modulus, real_time
        self._last: tuple[float, float] | None = None
        self._suspect: float | None = None
        self._total = 0.0
        self.restarts = 0

    def _advance(self, before: float, ticks: float, silence: float) -> float | None:
        """None for a jump that no lost frames explain."""
        advance, modulus = ticks - before, self._modulus
        if modulus:
            advance %= modulus
        elif advance < 0:
            wraps = (
                m for m in _USUAL_WRAPS if abs(before) <= m and 0 < advance + m <= 4 * self._step
            )
            return next((advance + wrap for wrap in wraps), None)
        if modulus and modulus / self._hz < _SLACK_SECONDS:
            # It wraps so often that only the silence tells how many times it did.
            if advance > 2 * self._step or not advance:
                advance += modulus * max(round((silence * self._hz - advance) / modulus), 0)
            return advance
        longest = (
            (silence + _SLACK_SECONDS) * self._hz + 10 * self._step if self._real_time else math.inf
        )
        return advance if advance <= min(longest, (modulus or math.inf) / 2) else None

    def time_of(self, ticks: float, arrival: float) -> float | None:
        """None for a repeated frame, or one whose count is doubtful until the next confirms it."""
        if math.isnan(ticks):
            return None
        advance: float | None = self._step
        if self._last:
            silence = arrival - self._last[1]
            advance = self._advance(self._last[0], ticks, silence)
            follows = self._suspect is not None and self._advance(self._suspect, ticks, silence)
            if advance is None and follows:
                self.restarts += 1
                advance = self._step
            elif (
                advance
                and self._real_time
                and not follows
                and advance > 2 * silence * self._hz + 8 * self._step
            ):
                advance = None  # more frames than the silence had room for: perhaps a garbled digit
        self._suspect = ticks if advance is None else None
        if not advance:
            return None
        self._last, self._total = (ticks, arrival), self._total + advance
        return self._total / self._hz


class ArrivalClock:
    """Times frames by their arrival. They reach the PC in bunches, which it spreads out again.

    The pace follows the arrivals, so the instrument may be faster or slower than its profile says.
    """

    def __init__(self, profile: Profile) -> None:
        self._period = 1 / profile.rate_hz
        self._time: float | None = None

    def times_of(self, count: int, arrival: float) -> list[float]:
        period = self._period
        if not count:
            return []
        on_time = arrival - count * period
        if self._time is None or on_time - self._time > max(_LONGEST_BUNCH_SECONDS, 0.9 * period):
            self._time = on_time  # frames were lost, and that shows as a gap
        pull = (on_time - self._time) * min(period / _SETTLING_SECONDS, 0.5 / count)
        step = min(max(period + pull, 0.05 * period), 1.8 * period)
        start, self._time = self._time, self._time + count * step
        return [start + step * n for n in range(1, count + 1)]
