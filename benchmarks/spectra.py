"""The eleven spectra methods: the whole command's time, one SFS step, and their accuracy."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.program import breathprint, print_markdown
from benchmarks.signals import DATA
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.estimators.centroid.kernels import merits_with_each
from engine.estimators.centroid.training_set import TrainingSet
from engine.estimators.numerics import one_thread

SETS = ("ovarian", "arcene", "prostate-peaks")
_PUBLISHED = ("--set", "recipe=published")


def numpy_gaps(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The peer: the same closed form in plain NumPy."""
    apart = [np.abs(X - X[y == c].mean(0)) for c in (0, 1)]
    for c in (0, 1):
        apart[c][y == c] *= (y == c).sum() / ((y == c).sum() - 1)
    return apart[0] - apart[1]


def compare_sfs_step(name: str) -> None:
    task = make_task(read_dataset(DATA / "spectra" / name))
    rows = np.random.default_rng(0).permutation(len(task.y))[:168]
    X, y = task.dataset.values[rows].astype(float), task.y[rows]
    data, total = TrainingSet(X, y), np.zeros(len(y))
    theirs, ours, worth = numpy_gaps(X, y), data.left_out_gaps(), data.worth.astype(float)
    pairs = {
        "an SFS step": (
            lambda: (worth @ (total[:, None] + theirs > 0)).argmax(),
            lambda: merits_with_each(ours, total, data.worth).argmax(),
        ),
        "the first, with its matrix of gaps": (
            lambda: (worth @ (total[:, None] + numpy_gaps(X, y) > 0)).argmax(),
            lambda: merits_with_each(data.left_out_gaps(), total, data.worth).argmax(),
        ),
    }
    for name, steps in pairs.items():
        assert steps[0]() == steps[1]()
        plain, fast = (1000 * np.median(timeit.repeat(step, number=1, repeat=21)) for step in steps)
        print(f"{name}: NumPy {plain:.1f} ms, ours {fast:.1f} ms, {plain / fast:.1f}x")


def main(toy: bool) -> None:
    names = SETS[-1:] if toy else SETS
    with one_thread():
        compare_sfs_step(names[0])
    columns = {}
    for name in names:
        with tempfile.TemporaryDirectory() as out:
            seconds, peak = breathprint(
                "study", DATA / "spectra" / name, "--methods", "spectra", "--out", out, *_PUBLISHED
            )
            columns[name] = pd.read_csv(Path(out, "summary.csv"), index_col="method")
        print(f"{name}: {seconds:.1f} s and {peak:.0f} MB for the whole command")
    for figure in ("balanced_accuracy", "features"):
        print_markdown(pd.DataFrame({name: table[figure] for name, table in columns.items()}))
