"""13 channels at 1 kHz in the window, from a simulator that drops what is not read in time.

Needs a screen, or Xvfb. It takes ten minutes alone, and ten more beside a study.
"""

import gc
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from benchmarks.program import MAIN
from benchmarks.window import run_until
from device.profile import load_profile
from engine.base.home import Home
from engine.lab.profiles import save_profile
from engine.lab.simulated_cohort import write_cohort
from gui.theme import follow_system_theme
from gui.window import Window
from tests.signed_in import signed_in_window


class Paints(QObject):
    """Counts only those that show new frames."""

    def __init__(self, monitor) -> None:
        super().__init__()
        self.count, self._monitor, self._shown = 0, monitor, None
        monitor.traces.together.viewport().installEventFilter(self)

    def eventFilter(self, _, event) -> bool:
        if event.type() == QEvent.Type.Paint and self._shown != self._monitor._drawn:
            self.count, self._shown = self.count + 1, self._monitor._drawn
        return False


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def begin_study(window: Window, folder: Path) -> None:
    write_cohort(folder)
    window.page("analysis").open_path(folder)
    setup = window.page("analysis").setup
    run_until(setup.run.isEnabled)
    setup.design_form.splits.setValue(5000)
    setup.run.click()
    run_until(lambda: window.page("analysis").study_view.summary)


def watch(title: str, window: Window, seconds: float) -> None:
    paints, link, began, memory = (
        Paints(window.page("bench").monitor),
        window.page("bench").connection.link,
        time.monotonic(),
        megabytes(),
    )
    frames, lost = link.frame_rate.frames, link.frame_rate.dropped
    stall = run_until(lambda: time.monotonic() - began > seconds)
    frames = link.frame_rate.frames - frames
    print(
        f"{title}: {frames:,} frames, {link.frame_rate.dropped - lost} lost, "
        f"{paints.count / seconds:.1f} "
        f"redraws a second, longest stall {1000 * stall:.0f} ms, memory "
        f"{megabytes() - memory:+.0f} MB"
    )


def run(folder: Path, port: str, seconds: float, with_study: bool) -> None:
    home = Home(folder / "demo", demo=True)
    profile = replace(
        load_profile(),
        name="Fast",
        rate_hz=1000,
        clock_hz=None,
        steady_seconds=1,
        baseline_seconds=0.1 * seconds,
        sample_seconds=0.6 * seconds,
        purge_seconds=0.3 * seconds + 1,
    )
    window = signed_in_window(home)
    window.show()
    live = window.page("bench")
    run_until(lambda: window.session.is_open and not window.session.model_job.running)
    window.session.profiles.choose(save_profile(home, profile))
    run_until(lambda: live.connection.link is None)
    live.connection.port.setEditText(port)
    live.connection.open_link()
    if with_study:
        begin_study(window, folder / "cohort")
    run_until(lambda: live.guide.other.text() == "Record without a result")
    live.guide.other.click()
    run_until(lambda: live.guide.title.text() == "Ready")
    watch("between tests", window, seconds / 20)
    live.guide.button.click()
    watch("during a test", window, seconds)
    run_until(lambda: not live.connection.link.test)
    ended = time.monotonic()
    stall = run_until(lambda: live.outcome.test)
    print(f"filed after {time.monotonic() - ended:.2f} s, longest stall {1000 * stall:.0f} ms")
    window.close()


def main(toy: bool) -> None:
    gc.disable()
    follow_system_theme(QApplication([]))
    words = [sys.executable, MAIN, "simulate", "device", "--rate", "1000"]
    for with_study in (False,) if toy else (False, True):
        with (
            tempfile.TemporaryDirectory() as name,
            subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as far,
        ):
            try:
                print("beside a study" if with_study else "alone")
                run(Path(name), far.stdout.readline().strip(), 1 if toy else 600, with_study)
            finally:
                far.kill()
