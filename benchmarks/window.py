"""How the window feels: start-up, redraws, and the wait from the last frame to the result.

Needs a screen, or Xvfb.
"""

import time

BEGAN = time.perf_counter()

import gc  # noqa: E402
import tempfile  # noqa: E402
from collections.abc import Callable  # noqa: E402
from pathlib import Path  # noqa: E402

import numpy as np  # noqa: E402
from PySide6.QtCore import QEventLoop, QTimer  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

from engine.base.home import Home  # noqa: E402
from engine.lab.simulated_cohort import write_cohort  # noqa: E402
from gui.theme import follow_system_theme  # noqa: E402
from gui.window import Window  # noqa: E402
from tests.signed_in import signed_in_window  # noqa: E402


def run_until(condition: Callable[[], object]) -> float:
    """Returns the longest time for which the window did not answer meanwhile."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=1), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def time_a_test(window: Window) -> tuple[float, float]:
    live, ended = window.page("bench"), []
    run_until(lambda: live.guide.title.text() == "Ready")
    live.guide.button.click()
    run_until(lambda: live.connection.link.test)
    live.connection.link.test.finished.add_done_callback(
        lambda _: ended.append(time.perf_counter())
    )
    stall = run_until(lambda: live.outcome.test)
    window.repaint()
    wait = time.perf_counter() - ended[0]
    live.intake.picker.choose(live.intake.picker.patient)
    return wait, stall


def time_a_study(window: Window, cohort: Path, toy: bool) -> None:
    """The full study, cancelled after a few splits, with a live test meanwhile."""
    setup, view = window.page("analysis").setup, window.page("analysis").study_view
    write_cohort(cohort, **{"cancers": 5, "controls": 5} if toy else {})
    window.go_to("analysis")
    began = time.perf_counter()
    window.page("analysis").open_path(cohort)
    stall = run_until(setup.run.isEnabled)
    print(f"preview of 214 recordings: {time.perf_counter() - began:.2f} s, stall {stall:.3f} s")
    setup.design_form.splits.setValue(500)
    setup.run.click()
    stall = run_until(lambda: view.summary and len(view.summary.results) >= (1 if toy else 8))
    print(f"longest stall while a study runs: {stall:.3f} s")
    window.go_to("bench")
    wait, stall = time_a_test(window)
    print(f"a live test meanwhile: result after {wait:.3f} s, longest stall {stall:.3f} s")
    began = time.perf_counter()
    view.action.click()
    run_until(lambda: not view.job.running)
    print(f"cancel: {time.perf_counter() - began:.2f} s")


def time_plots(window: Window) -> None:
    results, times = window.page("analysis").study_view.results, {}
    window.go_to("analysis")
    for place in filter(results.tabs.isTabVisible, range(results.tabs.count())):
        began = time.perf_counter()
        results.tabs.setCurrentIndex(place)
        window.repaint()
        times[results.tabs.tabText(place)] = time.perf_counter() - began
    print("tabs of a study:", ", ".join(f"{name} {1000 * s:.0f} ms" for name, s in times.items()))


def run(folder: Path, toy: bool) -> None:
    gc.disable()
    app = QApplication([])
    follow_system_theme(app)
    window = signed_in_window(Home(folder / "demo", demo=True))
    window.show()
    run_until(window.page("bench").isEnabled)
    print(f"start to usable window: {time.perf_counter() - BEGAN:.2f} s")
    stall = run_until(lambda: window.session.is_open and not window.session.model_job.running)
    print(f"start to warm model: {time.perf_counter() - BEGAN:.2f} s, longest stall {stall:.3f} s")
    window.page("bench").connection.speed.setCurrentText("50× speed" if toy else "10× speed")
    waits, stalls = np.array([time_a_test(window) for _ in range(1 if toy else 3)]).T
    print(f"last frame to result on screen: {np.median(waits):.3f} s (most {waits.max():.3f} s)")
    print(f"longest stall during a test at 10x speed: {stalls.max():.3f} s")
    time_a_study(window, folder / "cohort", toy)
    time_plots(window)
    window.close()


def main(toy: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        run(Path(name), toy)
