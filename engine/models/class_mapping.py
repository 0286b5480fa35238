"""Which of a model's classes each label of new data stands for."""

import re
from collections.abc import Collection, Sequence

from device.errors import Question, UserError
from device.messages import Message, listed
from engine.base.text import fold
from engine.datasets.task import evident_positive, names_within

_INNER_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=\w)")


def _key(name: str) -> str:
    """lung-cancer is Lung cancer, but HER2- is not HER2."""
    return _INNER_HYPHEN.sub("", fold(name))


def _by_name(label: str, classes: Sequence[str]) -> int | None:
    for names in (lambda name: {name}, names_within):
        found = [n for n, name in enumerate(classes) if _key(label) in map(_key, names(name))]
        if len(found) == 1:
            return found[0]
    return None


def map_classes(
    labels: Collection[str], classes: Sequence[str], positive: Collection[str] = ()
) -> dict[str, int]:
    """The place in `classes` of each label that the model knows.

    `positive` are the labels of a two-class model's positive class; all others are then negative.
    """
    known = {label: n for label in labels if (n := _by_name(label, classes)) is not None}
    if positive:
        if len(classes) != 2:
            raise UserError(Message("evaluation.no_positive"))
        told = {label: int(label in positive) for label in labels}
        if crossed := [label for label in known if known[label] != told[label]]:
            raise UserError(
                Message(
                    "evaluation.positive_differs",
                    positive=classes[1],
                    label=crossed[0],
                    name=classes[known[crossed[0]]],
                )
            )
        return told
    if len(classes) == 2 and evident_positive(classes) == classes[1]:
        # Healthy, normal and control are one class.
        healthy = (label for label in labels if evident_positive([label, classes[1]]) == classes[1])
        known = dict.fromkeys(healthy, 0) | known
    if not known:
        none = Message(
            "evaluation.no_common_class", classes=listed(classes, 20), labels=listed(labels, 20)
        )
        raise Question(none, "--positive CLASS") if len(classes) == 2 else UserError(none)
    return known
