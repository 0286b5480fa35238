"""Ours beside off-the-shelf methods at their defaults, on the sets' two prepared 5-fold splits.

MiniRocket and QUANT need `pip install --no-deps aeon==1.7.0 deprecated wrapt`.
"""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.breath_accuracy import RECORDINGS
from benchmarks.program import print_markdown, study
from benchmarks.signals import DATA, STEPS
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.estimators.numerics import resampled
from engine.studies.splits import Scheme, Validation, make_splits

COLUMNS = ("fold_a", "fold_b")
SPECTRA = {"ovarian": [], "arcene": [], "prostate-peaks": []}


def recording_peers() -> dict:
    if not find_spec("aeon"):
        return {}
    from aeon.classification.convolution_based import MiniRocketClassifier
    from aeon.classification.interval_based import QUANTClassifier

    return {
        "MiniRocket": MiniRocketClassifier(random_state=0),
        "QUANT": QUANTClassifier(random_state=0),
    }


def spectra_peers() -> dict:
    peers = {
        "ANOVA top 20 + logistic regression": (SelectKBest(k=20), LogisticRegression()),
        "SVM-RFE, 20 features": (RFE(SVC(kernel="linear"), n_features_to_select=20, step=0.02),),
        "linear SVM, all features": (SVC(kernel="linear"),),
    }
    return {
        name: make_pipeline(VarianceThreshold(), StandardScaler(), *s) for name, s in peers.items()
    }


def score(peer, task, column: str) -> float:
    values, calls = task.dataset.values.astype(float), np.zeros_like(task.y)
    if values.ndim == 3:
        values = resampled(values[:, 1:], STEPS) - values[:, :1]
    for split in make_splits(task, Validation(Scheme.COLUMN, 0, column), 0):
        X, own = values, values[split.train]
        if X.ndim == 3:
            X = ((X - own.mean((0, 1))) / own.std((0, 1))).transpose(0, 2, 1)
        calls[split.test] = peer.fit(X[split.train], task.y[split.train]).predict(X[split.test])
    return balanced_accuracy_score(task.y, calls)


def compare(folder: str, sets: dict, methods: str, peers: dict, columns: tuple) -> None:
    table = {}
    for name, options in sets.items():
        path = DATA / folder / name
        ours = [study(path, "--methods", methods, "--split-by", c, *options)[0] for c in columns]
        task = make_task(read_dataset(path), positive=options[1:])
        theirs = {n: np.mean([score(peer, task, c) for c in columns]) for n, peer in peers.items()}
        table[name] = pd.concat(
            [sum(run.balanced_accuracy for run in ours) / len(ours), pd.Series(theirs, dtype=float)]
        )
    frame = pd.DataFrame(table)
    print_markdown(frame.assign(**{"mean error": 1 - frame.mean(axis=1)}))


def main(toy: bool) -> None:
    if toy:
        compare(
            "spectra",
            {"prostate-peaks": []},
            "centroid",
            dict(list(spectra_peers().items())[:1]),
            COLUMNS[:1],
        )
        return
    compare(
        "enose",
        RECORDINGS,
        "auto,guided-gru-ae+msep,rocket+lda,response+lda,gru-ae+msep",
        recording_peers(),
        COLUMNS,
    )
    compare("spectra", SPECTRA, "panel,auto,boosted-fe", spectra_peers(), COLUMNS)
