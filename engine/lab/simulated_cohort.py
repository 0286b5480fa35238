"""A simulated cohort of the paper's size, as a dataset on disk."""

from pathlib import Path

import numpy as np

from device.simulator.sensor_array import simulate_recording
from engine.base.home import Home
from engine.base.saving import check_empty, csv_text
from engine.datasets.io.recording_file import recording_csv

CANCERS, CONTROLS = 98, 116


def demo_cohort(home: Home) -> Path:
    """The one in the data folder, written on first use."""
    folder = home.folder() / "Simulated cohort"
    if not (folder / "samples.csv").exists():
        write_cohort(folder)
    return folder


def write_cohort(
    folder: Path,
    effect: float = 1.0,
    seed: int = 0,
    cancers: int = CANCERS,
    controls: int = CONTROLS,
) -> None:
    check_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    sheet = [("file", "label", "subject")]
    for number, diseased in enumerate(rng.permutation([True] * cancers + [False] * controls), 1):
        subject = f"S{number:03}"
        text = recording_csv(simulate_recording(rng, diseased, effect))
        (folder / f"{subject}.csv").write_text(text, encoding="utf-8")
        sheet.append((f"{subject}.csv", "cancer" if diseased else "control", subject))
    (folder / "samples.csv").write_text(csv_text(sheet), encoding="utf-8")
