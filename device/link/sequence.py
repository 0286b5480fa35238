"""One test: baseline, sample and purge, timed by the frames' own times."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from device.link.journal import Journal
from device.messages import Message
from device.profile import Phase, Profile
from device.recording import TIME_DECIMALS, FrameBuffer, Origin, Recording

_TOLERANCE_SECONDS = 1e-5
_LONGEST_WAIT_SECONDS = 600


class Ending(NamedTuple):
    interruption: str | None


class BreathTest:
    """A running test. The link's thread feeds it, and others read its public attributes."""

    def __init__(
        self, profile: Profile, origin: Origin, journal: Journal, switch_to: Callable[[Phase], bool]
    ) -> None:
        """`switch_to` tells the instrument, and says whether it will confirm."""
        self.frames = FrameBuffer(
            profile, origin, round(1.1 * profile.test_seconds * profile.rate_hz)
        )
        self.finished: Future[Recording] = Future()
        self.phase = profile.phases[0]
        self.seconds_left = profile.seconds(self.phase)
        self.awaits_operator = False
        """Without a valve, the baseline goes on until the breath is connected."""
        self.requested: Phase | None = None
        self.journal = journal
        self._profile, self._switch_to = profile, switch_to
        self._upcoming = profile.phases
        self._running = False
        self._test_start: float | None = None
        self._phase_start: float | None = None

    def request_next_phase(self) -> None:
        self.requested, self.awaits_operator = self._upcoming.pop(0), False
        # Once the sample is whole, frames still on their way do not lengthen it.
        if not self._switch_to(self.requested) or self.requested is Phase.PURGE:
            self.begin_requested_phase()

    def begin_requested_phase(self) -> None:
        assert self.requested is not None
        self.phase, self.requested = self.requested, None
        self.seconds_left = self._profile.seconds(self.phase)
        self._phase_start, self._running = None, True

    def add(self, clock: float, values: list[float]) -> Ending | None:
        if not self._running:
            return None
        if self._test_start is None:
            self._test_start = clock
        seconds = round(clock - self._test_start, TIME_DECIMALS)
        if self._phase_start is None:
            self._phase_start = seconds
        self.journal.append(seconds, self.phase, values)
        self.frames.append(seconds, self.phase, values)
        covered = seconds - self._phase_start + 1 / self._profile.rate_hz
        left = self._profile.seconds(self.phase) - covered
        self.seconds_left = max(left, 0)
        if left > _TOLERANCE_SECONDS or self.requested is not None:
            return None
        if not self._upcoming:
            return Ending(None)
        if self._upcoming[0] is Phase.SAMPLE and not self._profile.commands.sample:
            self.awaits_operator = True
            return Ending(Message("link.no_breath")) if -left > _LONGEST_WAIT_SECONDS else None
        self.request_next_phase()
        return None

    def end(self, interruption: str | None) -> None:
        self.journal.close(interruption)
        self.finished.set_result(self.frames.recording(interruption))
