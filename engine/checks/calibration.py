"""The check of calibration: how near a method's scores lie to the shares that were observed."""

import numpy as np

from device.messages import Message, sentences
from engine.checks.check import Check, CheckKind
from engine.datasets.task import Task
from engine.methods.registry import gives_probabilities, method_title
from engine.studies.predictions import Predictions

_BINS = 5


def calibration(task: Task, found: Predictions, method: str) -> Check:
    rows = np.arange(len(found.truth))
    about = np.ones_like(found.predicted) if task.positive else found.predicted
    score, true = found.scores[rows, about], found.truth == about
    bins = np.minimum(score * _BINS, _BINS - 1).astype(int)
    names = ("score", "subjects", "mean_score", "truly" if task.positive else "truly_so")
    table: list[list[str]] = [[Message(f"checks.heading.{n}", name=task.positive) for n in names]]
    error = 0.0
    for place in np.unique(bins):
        inside = bins == place
        mean, share = score[inside].mean(), true[inside].mean()
        error += abs(mean - share) * inside.mean()
        subjects = len(np.unique(found.group[inside]))
        span = f"{place / _BINS:.1f}–{(place + 1) / _BINS:.1f}"
        table.append([span, f"{subjects:,}", f"{mean:.0%}", f"{share:.0%}"])
    brier = float(np.mean((score - true) ** 2))
    text = sentences(
        Message(
            "checks.probability" if gives_probabilities(method) else "checks.no_probability",
            method=method_title(method),
        ),
        Message("checks.calibration", points=100 * error, brier=brier),
    )
    figures = {"method": method, "error": error, "brier": brier}
    return Check(CheckKind.CALIBRATION, text, False, figures, table)
