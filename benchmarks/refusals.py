"""How often real recordings get no result, from a model that never saw their subject."""

from collections import Counter

import numpy as np

from benchmarks.signals import DATA
from device.sensor_array import simulate_recording
from engine.breath.quality import inspect
from engine.datasets.files import File
from engine.datasets.reader import read_dataset
from engine.datasets.recording_file import read_recording
from engine.models.familiar import Familiar


def refusals(name: str) -> Counter:
    dataset, reasons = read_dataset(DATA / "enose" / name), Counter()
    folds = np.array([sample.metadata["fold_a"] for sample in dataset.samples])
    for sample, values, fold in zip(dataset.samples, dataset.values, folds, strict=True):
        findings = inspect(
            read_recording(File.at(DATA / "enose" / name / sample.name)), dataset.grid
        )
        unfamiliar = Familiar.of(dataset.values[folds != fold]).objection(values, dataset.columns)
        reasons[
            str(findings[0].flaw) if findings else "unfamiliar" if unfamiliar else "scored"
        ] += 1
    return reasons


def main(toy: bool) -> None:
    total, blanks = Counter(), 5 if toy else 1000
    for name in ("home-activity", "copd-breath", "vapours", "wine")[: 1 if toy else None]:
        total += (reasons := refusals(name))
        print(name, dict(reasons))
    print(f"refused: {1 - total['scored'] / total.total():.1%} of {total.total()}")
    rng = np.random.default_rng(0)
    refused = sum(bool(inspect(simulate_recording(rng, None))) for _ in range(blanks))
    print(f"simulated blanks refused: {refused} of {blanks}")
