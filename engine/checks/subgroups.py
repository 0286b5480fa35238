"""The check of subgroups: whether a method does worse by age, sex, smoking or the like."""

import numpy as np

from device.messages import Message, listed
from engine.base.text import fold, natural_order
from engine.checks.association import independence
from engine.checks.check import SIGNIFICANT, Check, CheckKind
from engine.datasets.task import Task
from engine.methods.registry import method_title
from engine.studies.metadata import Column, columns_of
from engine.studies.metrics import RATES, rate_text
from engine.studies.predictions import Predictions

_MOST_SUBGROUPS = 8


def _levels(column: Column) -> tuple[np.ndarray, dict[str, str]]:
    """Each sample's level, empty if unknown, and the levels' titles, none if there are too many.

    A number or a date is cut in halves. People are numbered, as a model's card travels.
    """
    if column.is_ordered and column.numbers is not None:
        middle = np.quantile(column.numbers[column.known], 0.5, method="lower")
        value = column.texts[column.numbers == middle][0]
        return np.where(column.known, np.where(column.numbers <= middle, "low", "high"), ""), {
            "high": Message("checks.above", column=column.name, value=value),
            "low": Message("checks.up_to", column=column.name, value=value),
        }
    levels = column.texts
    distinct, place = np.unique(levels, return_inverse=True)
    if len(distinct) > _MOST_SUBGROUPS:
        return levels, {}
    if any(word in fold(column.name) for word in ("operator", "revision")):
        levels = np.where(levels == "", "", (place + 1).astype(str))
    return levels, {level: f"{column.name} {level}" for level in set(levels.tolist())}


def subgroups(task: Task, found: Predictions, method: str) -> Check:
    rates = ("sensitivity", "specificity") if task.positive else ("accuracy",)
    headings = [Message("checks.heading.subgroup"), Message("checks.heading.subjects")]
    table, differing = [[*headings, *(RATES[rate] for rate in rates)]], []
    right = found.truth == found.predicted
    parts = [found.truth == 1, found.truth == 0] if task.positive else [found.truth >= 0]
    for column in columns_of(task):
        levels, titles = _levels(column)
        if not column.is_circumstance or not titles:
            continue
        levels = levels[found.row]
        for level in sorted(set(levels.tolist()) - {""}, key=natural_order):
            inside = levels == level
            cells = [
                rate_text("", right[inside & p].mean() if (inside & p).any() else np.nan)
                for p in parts
            ]
            table.append([titles[level], f"{len(np.unique(found.group[inside])):,}", *cells])
        for part in ((found.truth == c) & (levels != "") for c in range(len(task.classes))):
            _, first, subject = np.unique(found.group[part], return_index=True, return_inverse=True)
            mostly_right = np.bincount(subject, right[part]) > np.bincount(subject) / 2
            if len(first) and independence(levels[part][first], mostly_right) < SIGNIFICANT:
                differing.append(column.name)
    title, differing = method_title(method), list(dict.fromkeys(differing))
    if len(table) == 1:
        return Check(CheckKind.SUBGROUPS, Message("checks.no_subgroups"))
    code = "worse" if differing else "even"
    text = Message(f"checks.{code}_subgroups", method=title, names=listed(differing))
    figures = {"method": method, "differing": differing}
    return Check(CheckKind.SUBGROUPS, text, bool(differing), figures, table)
