"""`breathprint predict`."""

from argparse import Namespace

from cli.dispatch import MISTAKE, complain
from device.errors import explain
from engine.exports import csv_text
from engine.models.assessment import Assessment
from engine.models.card import Card
from engine.origins import is_simulated


def print_assessments(card: Card, assessed: list[tuple[str, Assessment]]) -> int:
    """A file without a result has empty cells, its reason on standard error, and exit status 2."""
    rows = [(name, assessment.result, assessment.score) for name, assessment in assessed]
    print(csv_text([("file", "result", "score"), *rows]), end="")
    for name, assessment in assessed:
        if assessment.reason:
            complain(f"No result for {name}. {assessment.reason}")
    if seen := sum(assessment.seen_in_training for _, assessment in assessed):
        complain(f"Note: the model was trained on {seen} of these, so they are no test of it.")
    if is_simulated(card.origin) and any(assessment.result for _, assessment in assessed):
        complain("Note: the model and these results are simulated.")
    return MISTAKE if any(assessment.reason for _, assessment in assessed) else 0


def run(arguments: Namespace) -> int:
    from engine.models.prediction import assess_file
    from engine.models.storage import load_model

    model = load_model(arguments.model)
    assessed = []
    for path in arguments.files:
        try:
            assessed += assess_file(model, path)
        except Exception as error:
            if (reason := explain(error)) is None:
                raise
            assessed.append((str(path), Assessment(reason=reason)))
    return print_assessments(model.card, assessed)
