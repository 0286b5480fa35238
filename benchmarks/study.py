"""The full study, 28 methods x 50 splits of 214 x 675 x 13, beside stock parts.

The stock time is scaled: from one split's trees and components, and from ten GRU steps.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

from benchmarks.gru import PUBLISHED_EPOCHS, cpu_seconds
from benchmarks.program import breathprint
from benchmarks.stock_gru import StockAutoencoder
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.estimators.numerics import one_thread
from engine.estimators.trees.adaboost import AdaBoost
from engine.estimators.trees.pool import TreePool
from engine.lab.simulated_cohort import write_cohort
from engine.studies.workers import core_count

SPLITS, TRAINING_SIZE, BATCH = 50, 150, 60


def stock_seconds_per_split(cohort: Path, steps: int) -> float:
    task = make_task(read_dataset(cohort))
    values, y = task.dataset.values[:TRAINING_SIZE], task.y[:TRAINING_SIZE]
    signals = values[:, 1:] - values[:, :1]
    raw, none = signals.reshape(len(y), -1), np.zeros(len(y), bool)
    pool = BaggingClassifier(n_estimators=101, max_samples=0.3)
    trees = cpu_seconds(lambda: (pool.fit(raw, y), AdaBoostClassifier().fit(raw, y)))
    ours = min(
        cpu_seconds(lambda: (TreePool().fit(raw, y, none), AdaBoost().fit(raw, y)))
        for _ in range(2)
    )
    print(
        f"pool and AdaBoost on raw features: stock {trees:.1f} s, ours {ours:.2f} s, "
        f"{trees / ours:.0f}x"
    )
    components = cpu_seconds(lambda: (PCA(30).fit(raw), KernelPCA(30, kernel="rbf").fit(raw)))
    network, batch = StockAutoencoder(13), torch.from_numpy(signals[:BATCH])
    step = np.median([cpu_seconds(lambda: network.step(batch)) for _ in range(steps)])
    return float(trees + components + step * PUBLISHED_EPOCHS * TRAINING_SIZE / BATCH)


def main(toy: bool) -> None:
    torch.set_num_threads(1)
    splits = 1 if toy else SPLITS
    with tempfile.TemporaryDirectory() as folder:
        cohort, out = Path(folder, "cohort"), Path(folder, "out")
        write_cohort(cohort, seed=7, **{"cancers": 20, "controls": 20} if toy else {})
        with one_thread():
            stock = splits * stock_seconds_per_split(cohort, 1 if toy else 10)
        ours, peak = breathprint(
            "study", cohort, "--methods", "breath", "--splits", splits, "--out", out
        )
    print(f"stock: {stock / 3600:.1f} CPU hours, shared over {core_count()} cores")
    print(f"ours: {ours:.0f} s and {peak:.0f} MB, {stock / core_count() / ours:.0f}x")
