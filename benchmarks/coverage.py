"""How often a 95% interval holds the truth, in simulated studies of tables.

The truth is what a study's own models reach, on average, on 2,000 new subjects.
"""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.program import print_markdown
from engine.base.progress import Progress
from engine.checks.method_comparison import difference
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.datasets.task import Task
from engine.studies.fitting import Data, Fitter
from engine.studies.metrics import RATES
from engine.studies.outcomes import Outcome, SplitResult, pooled
from engine.studies.predictions import Predictions
from engine.studies.splits import Scheme, Validation, make_splits
from engine.studies.workers import run_each

METHODS = ("centroid", "t-test", "raw+lda", "raw+msep")
SCHEMES = {"5-fold": Validation(Scheme.SHUFFLED_FOLDS, 5), "20 random": Validation(count=20)}
SUBJECTS, SIGNALS = (30, 100, 300), {"none": 0, "weak": 1.2, "strong": 2.5}
"""A signal is the distance between the class means, in standard deviations."""
_NEW = 2000
Case = tuple[str, int, str, int]


def simulate(case: Case) -> dict[str, tuple[Predictions, dict[str, float]]]:
    """By method: its held-out predictions, and its true rates."""
    scheme, subjects, signal, seed = case
    rng = np.random.default_rng([seed, subjects])
    features, share = rng.choice([5, 20, 60]), rng.choice([0.35, 0.5])
    y = np.concatenate([np.arange(n) < share * n for n in (subjects, _NEW)]).astype(int)
    values = rng.normal(size=(len(y), features)).astype(np.float32)
    values[:, :4] += SIGNALS[signal] / 2 * y[:, None]
    rows, new = np.arange(len(y)), np.arange(subjects, len(y))
    samples = tuple(Sample("", str(label), "", {}) for label in y[:subjects])
    task = Task(Dataset(Kind.TABLE, values[:subjects], (), samples), ("0", "1"), rows[:subjects])
    data, studied, later = Data(Kind.TABLE, values, y, rows, np.arange(features)), [], []
    for number, split in enumerate(make_splits(task, SCHEMES[scheme], seed)):
        fitter = Fitter(data, split.train, np.r_[split.test, new], 100 * seed + number)
        said = {method: fitter.fit(method, {}).predict() for method in METHODS}
        for results, test, part in (
            (studied, split.test, slice(-_NEW)),
            (later, new, slice(-_NEW, None)),
        ):
            outcomes = {m: Outcome(c[part], s[part], 0, 0) for m, (c, s) in said.items()}
            results.append(SplitResult("", test, outcomes))
    return {
        method: (pooled(studied, method, y, rows), pooled(later, method, y, rows).pooled_rates())
        for method in METHODS
    }


def _covered(_: None, case: Case) -> list[dict]:
    simulated, rows = simulate(case), []
    for place, (method, (found, truth)) in enumerate(simulated.items()):
        estimates, (rival, its_truth) = found.estimates()[None], simulated[METHODS[place - 1]]
        _, low, high = difference(found, rival)
        lead = truth["balanced_accuracy"] - its_truth["balanced_accuracy"]
        held = {r: float(estimates[r].low <= truth[r] <= estimates[r].high) for r in RATES}
        about = dict(zip(("scheme", "subjects", "signal"), case, strict=False), method=method)
        rows.append(about | held | {"difference": float(low <= lead <= high)})
    return rows


def main(toy: bool) -> None:
    seeds = range(10_000, 10_001 if toy else 10_150)
    cases = list(product(SCHEMES, SUBJECTS[: 1 if toy else None], SIGNALS, seeds))
    table = pd.DataFrame(
        row for _, rows in run_each(_covered, None, cases, None, Progress()) for row in rows
    )
    for by in ("scheme", "subjects", "signal", "method"):
        print_markdown(table.groupby(by)[[*RATES, "difference"]].mean())
    cells = table.groupby(["scheme", "subjects", "signal"])[["balanced_accuracy", "auc"]].mean()
    print_markdown(cells.agg(["min", "max"]))
