"""The one kind of background job. The window's thread never fits, loads, queries or waits."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from device.errors import Question, explain
from device.messages import Message
from engine.base.progress import Cancelled, Progress

UNEXPECTED = Message("window.unexpected")

log = logging.getLogger(__name__)


def window_message(error: Exception) -> str | None:
    """A question is answered in a field here, so its command-line option is left out."""
    return error.question if isinstance(error, Question) else explain(error)


class Job(QObject):
    """Runs one piece of work at a time, which ends done, cancelled or failed.

    Starting another cancels the one before and disowns it, so a stale result cannot arrive.
    """

    failed = Signal(str)
    cancelled = Signal()
    ended = Signal()
    """After any of the three."""
    _returned = Signal(object, object)

    def __init__(self, parent: QObject, failed: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None
        self._threads: list[threading.Thread] = []
        self._returned.connect(self._deliver)
        self.failed.connect(failed)
        self._ticker = QTimer(self, interval=200)

    def watch(self, show: Callable[[], object], milliseconds: int = 200) -> None:
        """Calls `show` at this interval while the work runs, and once more when it has ended."""
        self._ticker.setInterval(milliseconds)
        self._ticker.timeout.connect(show)
        self.ended.connect(show)

    @property
    def running(self) -> bool:
        return self.progress is not None

    def start[Result](
        self, work: Callable[[Progress], Result], done: Callable[[Result], object]
    ) -> None:
        self.cancel()
        self.progress = progress = Progress()

        def run() -> None:
            ending: Callable[[], object]
            try:
                result = work(progress)
                ending = lambda: done(result)  # noqa: E731
            except Cancelled:
                ending = self.cancelled.emit
            except Exception as error:
                if (message := window_message(error)) is None:
                    log.exception("a job failed")
                ending = lambda: self.failed.emit(message or UNEXPECTED)  # noqa: E731
            with suppress(RuntimeError):  # its page went with the person who began it
                self._returned.emit(progress, ending)

        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(threading.Thread(target=run, name="job"))
        self._threads[-1].start()
        self._ticker.start()

    def _deliver(self, progress: Progress, ending: Callable[[], Any]) -> None:
        if progress is self.progress:
            self.progress = None
            self._ticker.stop()
            ending()
            self.ended.emit()

    def cancel(self) -> None:
        if self.progress:
            self.progress.cancel()

    def disown(self) -> None:
        """Cancel, and report nothing more."""
        self.cancel()
        self.progress = None
        self._ticker.stop()

    @property
    def has_threads(self) -> bool:
        """Even disowned ones."""
        return any(thread.is_alive() for thread in self._threads)

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()
