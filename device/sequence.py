"""One test: baseline, sample and purge, timed by the instrument's own clock."""

from collections.abc import Callable
from concurrent.futures import Future

from device.journal import Journal
from device.profile import Phase, Profile
from device.recording import TIME_DECIMALS, FrameBuffer, Origin, Recording

_TOLERANCE_SECONDS = 1e-5


class BreathTest:
    """Fed by the link's thread. Other threads read `phase`, `seconds_left` and `frames`."""

    def __init__(
        self, profile: Profile, origin: Origin, journal: Journal, send: Callable[[str], None]
    ) -> None:
        self.frames = FrameBuffer(profile, origin)
        self.finished: Future[Recording] = Future()
        self.phase = profile.phases[0]
        self.seconds_left = profile.seconds(self.phase)
        self.journal = journal
        self._profile = profile
        self._send = send
        self._upcoming = profile.phases
        self._requested: Phase | None = None
        self._running = False
        self._test_start: float | None = None
        self._phase_start: float | None = None

    def request_next_phase(self) -> None:
        self._requested = self._upcoming.pop(0)
        self._send(self._requested.name)
        if self._requested is Phase.PURGE:
            # The sample is whole, so frames still on their way do not lengthen it.
            self.confirm(Phase.PURGE.name)

    def confirm(self, command: str) -> None:
        if self._requested is not None and command == self._requested.name:
            self.phase, self._requested = self._requested, None
            self.seconds_left = self._profile.seconds(self.phase)
            self._phase_start, self._running = None, True

    def add(self, clock: float, values: list[float]) -> bool:
        """Take a frame, and say whether it completed the test."""
        if not self._running:
            return False
        if self._test_start is None:
            self._test_start = clock
        seconds = round(clock - self._test_start, TIME_DECIMALS)
        if self._phase_start is None:
            self._phase_start = seconds
        self.journal.append(seconds, self.phase, values)
        self.frames.append(seconds, self.phase, values)
        covered = seconds - self._phase_start + 1 / self._profile.rate_hz
        self.seconds_left = max(self._profile.seconds(self.phase) - covered, 0)
        if self.seconds_left > _TOLERANCE_SECONDS or self._requested is not None:
            return False
        if not self._upcoming:
            return True
        self.request_next_phase()
        return False

    def end(self, interruption: str | None) -> None:
        self.journal.close(interruption)
        self.finished.set_result(self.frames.recording(interruption))
