"""`breathprint predict`."""

__lazy_modules__ = ["engine.models.prediction", "engine.models.storage"]

from argparse import Namespace

from cli.dispatch import MISTAKE, complain, tell
from device.messages import Message
from engine.datasets.io.layout import Layout
from engine.models.assessment import Assessed, assessments_csv, cautions
from engine.models.card import Card
from engine.models.prediction import assess_paths
from engine.models.storage import load_model


def print_assessments(card: Card, assessed: Assessed) -> int:
    """A file without a result has empty cells, its reason on standard error, and exit status 2."""
    print(assessments_csv(card, assessed), end="")
    for name, assessment in assessed:
        if assessment.reason:
            complain(Message("cli.no_result", name=name, reason=assessment.reason))
    for caution in cautions(card, assessed):
        tell(Message("cli.note", note=caution))
    return MISTAKE if any(assessment.reason for _, assessment in assessed) else 0


def run(arguments: Namespace) -> int:
    model = load_model(arguments.model)
    layout = Layout(arguments.layout) if arguments.layout else None
    return print_assessments(model.card, assess_paths(model, arguments.files, layout=layout))
