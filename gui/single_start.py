"""One window for a data folder: a second would take a running test for a crashed one."""

import ctypes
import getpass
import sys
import time
from contextlib import suppress

from PySide6.QtCore import QLockFile, Qt, QTimer
from PySide6.QtWidgets import QWidget

from engine.base.home import Home

_ANY_PROCESS = -1


class SingleStart:
    """A later start knocks by leaving a file, which needs no socket."""

    def __init__(self, home: Home) -> None:
        self._lock = QLockFile(str(home.folder() / "window.lock"))
        self._lock.setStaleLockTime(0)
        # Another account's knock goes unanswered, as this window is not on its screen.
        self._knock = home.folder("logs") / f"{getpass.getuser()}.knock"

    def is_first(self) -> bool:
        """A lock that a power cut left empty never goes stale. One in use cannot be removed."""
        lock = self._lock
        return lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0))

    def knock(self) -> bool:
        """Says whether the first window answered."""
        if sys.platform == "win32":  # only the program just started may pass the foreground on
            ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
        self._knock.touch()
        for _ in range(50):
            time.sleep(0.1)
            if not self._knock.exists():
                return True
        self._knock.unlink(missing_ok=True)
        return False

    def answer_with(self, window: QWidget) -> None:
        def answer() -> None:
            with suppress(OSError):
                if self._knock.exists():
                    self._knock.unlink()
                    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
                    window.raise_()
                    window.activateWindow()

        timer = QTimer(window, interval=250)
        timer.timeout.connect(answer)
        timer.start()
