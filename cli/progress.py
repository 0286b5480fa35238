"""Shows progress on one line of a terminal."""

import sys

from engine.base.progress import Progress


class TerminalProgress(Progress):
    def advance(self, steps: int = 1) -> None:
        super().advance(steps)
        if sys.stderr.isatty():
            line = self.describe() if self.done < self.total else ""
            print(f"\r{line:70}\r", end="", file=sys.stderr, flush=True)
