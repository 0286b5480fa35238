"""What one method's scores are worth: as probabilities, and in subgroups."""

import numpy as np

from device.messages import listed
from engine.base.text import fold, natural_order
from engine.checks.check import SIGNIFICANT, Check
from engine.checks.columns import Column, columns_of, independence
from engine.datasets.task import Task
from engine.methods.registry import gives_probabilities, method_title
from engine.studies.metrics import Predictions, rate_text

_BINS = 5
_MOST_SUBGROUPS = 8


def calibration(task: Task, found: Predictions, method: str) -> Check:
    rows = np.arange(len(found.truth))
    about = np.ones_like(found.predicted) if task.positive else found.predicted
    score, true = found.scores[rows, about], found.truth == about
    bins = np.minimum(score * _BINS, _BINS - 1).astype(int)
    table, error = [["Score", "Subjects", "Mean score", f"Truly {task.positive or 'so'}"]], 0.0
    for place in np.unique(bins):
        inside = bins == place
        mean, share = score[inside].mean(), true[inside].mean()
        error += abs(mean - share) * inside.mean()
        subjects = len(np.unique(found.group[inside]))
        table.append(
            [
                f"{place / _BINS:.1f}–{(place + 1) / _BINS:.1f}",
                f"{subjects:,}",
                f"{mean:.0%}",
                f"{share:.0%}",
            ]
        )
    brier = float(np.mean((score - true) ** 2))
    nature = "is meant as a probability" if gives_probabilities(method) else "is no probability"
    text = (
        f"The score of {method_title(method)} {nature}. On average it lies {100 * error:.0f} "
        "points "
        f"from the share that was observed; the Brier score is {brier:.3f}."
    )
    return Check(
        "calibration", text, False, {"method": method, "error": error, "brier": brier}, table
    )


def _levels(column: Column) -> np.ndarray | None:
    """A number or a date is cut in halves. People are numbered, as a model's card travels."""
    if column.is_ordered and column.numbers is not None:
        known = ~np.isnan(column.numbers)
        middle = np.quantile(column.numbers[known], 0.5, method="lower")
        name = column.texts[column.numbers == middle][0]
        return np.where(
            known, np.where(column.numbers <= middle, f"up to {name}", f"above {name}"), ""
        )
    levels, place = np.unique(column.texts, return_inverse=True)
    if len(levels) > _MOST_SUBGROUPS:
        return None
    numbered = any(word in fold(column.name) for word in ("operator", "revision"))
    return np.where(column.texts == "", "", (place + 1).astype(str)) if numbered else column.texts


def subgroups(task: Task, found: Predictions, method: str) -> Check:
    rates = ("sensitivity", "specificity") if task.positive else ("accuracy",)
    table, differing = [["Subgroup", "Subjects", *map(str.capitalize, rates)]], []
    right = found.truth == found.predicted
    parts = [found.truth == 1, found.truth == 0] if task.positive else [found.truth >= 0]
    for column in columns_of(task):
        if not column.is_circumstance or (levels := _levels(column)) is None:
            continue
        levels = levels[found.row]
        for level in sorted(set(levels.tolist()) - {""}, key=natural_order):
            inside = levels == level
            cells = [
                rate_text("", right[inside & p].mean() if (inside & p).any() else np.nan)
                for p in parts
            ]
            table.append(
                [f"{column.name} {level}", f"{len(np.unique(found.group[inside])):,}", *cells]
            )
        for part in ((found.truth == c) & (levels != "") for c in range(len(task.classes))):
            _, first, subject = np.unique(found.group[part], return_index=True, return_inverse=True)
            mostly_right = np.bincount(subject, right[part]) > np.bincount(subject) / 2
            if len(first) and independence(levels[part][first], mostly_right) < SIGNIFICANT:
                differing.append(column.name)
    title, differing = method_title(method), list(dict.fromkeys(differing))
    if len(table) == 1:
        return Check("subgroups", "The data name no subgroups, such as by age, sex or smoking.")
    text = (
        f"{title} does clearly worse in some subgroups by {listed(differing)} than in others."
        if differing
        else f"No subgroup is clearly worse off with {title}, though small ones can hide much."
    )
    return Check(
        "subgroups", text, bool(differing), {"method": method, "differing": differing}, table
    )
