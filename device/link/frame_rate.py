"""Measures the frame rate by the PC's clock, and counts lost frames."""

from collections import deque

_WINDOW_SECONDS = 10.0
_FEWEST_FRAMES = 8
_MARK_SECONDS = 0.1


class FrameRate:
    """A running measurement. The link's thread counts, and any other may read."""

    def __init__(self, rate_hz: float) -> None:
        self._period = 1 / rate_hz
        self._span = max(_WINDOW_SECONDS, _FEWEST_FRAMES * self._period)
        self._marks: deque[tuple[float, int, float]] = deque()
        self._time: float | None = None
        self.frames = self.dropped = 0
        self.rate_hz: float | None = None
        self.clock_speed: float | None = None
        """The instrument's seconds per real second, once a whole window has told."""

    def count(self, time: float, arrival: float) -> None:
        # A gap in the first second lies between what the port had in store, and the present.
        if self.rate_hz and self._time is not None and time - self._time > 1.9 * self._period:
            self.dropped += round((time - self._time) / self._period) - 1
        self._time, self.frames = time, self.frames + 1
        marks = self._marks
        if marks and arrival - marks[-1][0] < _MARK_SECONDS:
            return
        marks.append((arrival, self.frames, time))
        while len(marks) > 2 and arrival - marks[1][0] >= self._span:
            marks.popleft()
        if (seconds := arrival - marks[0][0]) > 1:
            self.rate_hz = (self.frames - marks[0][1]) / seconds
            self.clock_speed = (time - marks[0][2]) / seconds if seconds >= self._span else None
