"""Writes an evaluation's CSV files, in the manner of a study's."""

from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine.base.saving import check_writable, csv_text, write_csv
from engine.datasets.io.files import STUDY_FILE
from engine.models.evaluation import Evaluation, Figures, Outcome
from engine.studies.metrics import RATES
from engine.studies.tables import ENDS, PREDICTION_COLUMNS, Rows, with_ends

_PREDICTIONS = (*PREDICTION_COLUMNS, "outcome", "reason", "left_out")


def _both(evaluation: Evaluation) -> dict[str, Figures]:
    return {"in_use": evaluation.in_use, "every_call": evaluation.every_call}


def _predictions(evaluation: Evaluation) -> Rows:
    yield _PREDICTIONS
    card = evaluation.card
    for case in evaluation.cases:
        score = evaluation.score(case)
        yield (
            *(card.method, "1", case.sample.name, case.sample.subject),
            *(evaluation.truth(case), evaluation.predicted(case)),
            *(score, None if score is None else card.threshold),
            *(case.call.outcome, case.call.reason, case.left_out),
        )


def _summary(evaluation: Evaluation) -> Rows:
    counts = {why: len(evaluation.having(why)) for why in (Outcome.INCONCLUSIVE, Outcome.REFUSED)}
    left_out = len(evaluation.cases) - len(evaluation.counted)
    yield ("method", "figures", *RATES, *ENDS, "samples", "subjects", *counts, "left_out")
    for name, figures in _both(evaluation).items():
        sizes = (len(figures.cases), figures.subjects, *counts.values(), left_out)
        yield (evaluation.card.method, name, *with_ends(figures.overall), *sizes)


def _classes(evaluation: Evaluation) -> Rows:
    yield ("method", "figures", "class", *RATES, *ENDS)
    for name, figures in _both(evaluation).items():
        for label, estimates in figures.by_class.items():
            yield (evaluation.card.method, name, label, *with_ends(estimates))


_TABLES = {"predictions.csv": _predictions, "summary.csv": _summary, "classes.csv": _classes}


def check_folder(folder: Path) -> None:
    """An earlier evaluation may be replaced, but no study and no other file."""
    check_writable(predictions := folder / "predictions.csv")
    if predictions.exists():
        with predictions.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(1000) == csv_text([_PREDICTIONS]):
                return
    if any((folder / name).exists() for name in (*_TABLES, STUDY_FILE)):
        raise UserError(Message("base.folder_not_empty", folder=folder))


def write_evaluation(evaluation: Evaluation, folder: Path) -> None:
    check_folder(folder)
    for name, rows in _TABLES.items():
        write_csv(folder / name, csv_text(rows(evaluation)))
