"""The progress of a long job, and its cancellation."""

import threading
import time

from device.messages import Message


class Cancelled(Exception):
    pass


class Progress:
    """A job's stage and count. The job writes; any other thread may read, and cancel."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self.stage = ""
        self.done = self.total = 0
        self._began = self._advanced = time.monotonic()
        self._done_before = 0

    def begin(self, stage: str, total: int, done: int = 0) -> None:
        self.stage, self.total, self.done = stage, total, done
        self._began = self._advanced = time.monotonic()
        self._done_before = done
        self.check()

    def advance(self, steps: int = 1) -> None:
        self.done += steps
        self._advanced = time.monotonic()
        self.check()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()

    def seconds_left(self) -> float | None:
        """An estimate, or None until there is a pace to go by."""
        if (steps := self.done - self._done_before) == 0:
            return None
        pace = (self._advanced - self._began) / steps
        return max(pace * (self.total - self.done) - (time.monotonic() - self._advanced), 0)

    def describe(self) -> str:
        text = self.stage
        if self.total:
            text = Message("base.progress", stage=text, done=self.done, total=self.total)
        if (seconds := self.seconds_left()) is None:
            return text
        if seconds > 90:
            return Message("base.minutes_left", progress=text, minutes=seconds / 60)
        return Message("base.seconds_left", progress=text, seconds=seconds + 0.5)
