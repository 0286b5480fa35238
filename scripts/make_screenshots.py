"""The manual's pictures, of made-up data: `xvfb-run python -m scripts.make_screenshots`."""

import random
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from benchmarks.scaling import write_spectra
from benchmarks.window import run_until
from device.recording import Origin
from device.simulator.virtual_port import NativeEnd
from engine.base.home import Home
from engine.lab.simulated_cohort import write_cohort
from gui.theme import follow_system_theme
from gui.window import Window
from tests.filing import enrol_cohort
from tests.signed_in import act_as, signed_in_window

IMAGES = Path(__file__).parent.parent / "docs/images"


def shoot(window: QWidget, name: str) -> None:
    settled = time.monotonic() + 1
    run_until(lambda: time.monotonic() > settled)
    window.grab().save(str(IMAGES / f"{name}.png"))


def bench(window: Window) -> None:
    live = window.page("bench")
    act_as(window.session.lab, name="Operator 1")
    run_until(lambda: live.guide.title.text() == "Ready")
    live.guide.button.click()
    run_until(
        lambda: (live.guide.title.text(), live.guide.countdown.text()[:3]) == ("Sample", "0:4")
    )
    shoot(window, "sample")
    run_until(lambda: live.outcome.test)
    run_until(lambda: len(live.connection.link.recent().values) > 30)
    shoot(window, "test")
    enrol_cohort(window.session.lab, 8, Origin.SIMULATED)
    window.go_to("patients")
    shoot(window, "patients")
    window.go_to("models")
    shoot(window, "models")


def instrument(window: Window) -> None:
    def play() -> None:
        gases = zip(("MQ-2", "MQ-3", "MQ-7", "MQ-135", "TGS2600"), range(310, 790, 97), strict=True)
        lines = [f"{name}: {level + random.randrange(5)} mV" for name, level in gases]
        climate = f"Temp: {24 + random.random() / 5:.1f} °C  Humidity: 41 %"
        end.send("\r\n".join([*lines, climate, "-----", ""]).encode())

    setup, end, timer = window.page("instrument").setup, NativeEnd(), QTimer(interval=500)
    timer.timeout.connect(play)
    timer.start()
    setup.begin_on(end.port)
    setup.port.setEditText("COM3")
    setup.name.setText("E-nose, room 2")
    run_until(lambda: "✓" in setup.status.text())
    shoot(setup, "instrument")
    setup.done(0)
    timer.stop()
    end.close()


def study(window: Window, data: Path, tab: str, picture: str, preview: str = "") -> None:
    setup, view = window.page("analysis").setup, window.page("analysis").study_view
    window.go_to("analysis")
    window.page("analysis").open_path(data)
    run_until(lambda: setup.run.isEnabled() and setup.isVisible())
    if preview:
        shoot(window, preview)
        setup.design_form.splits.setValue(10)
    setup.run.click()
    run_until(lambda: view.isVisible() and view.export.isEnabled())
    tabs = view.results.tabs
    tabs.setCurrentIndex([tabs.tabText(n) for n in range(tabs.count())].index(tab))
    shoot(window, picture)


def main(folder: Path) -> None:
    follow_system_theme(QApplication([]))
    write_cohort(cohort := folder / "Simulated cohort")
    write_spectra(spectra := folder / "Made-up spectra", 90, 6000)
    window = signed_in_window(Home(folder / "demo", demo=True))
    window.resize(1366, 728)
    window.show()
    run_until(lambda: window.session.is_open and not window.session.model_job.running)
    bench(window)
    instrument(window)
    study(window, cohort, "Classifiers", "comparison", preview="setup")
    study(window, spectra, "Biomarkers", "biomarkers")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
