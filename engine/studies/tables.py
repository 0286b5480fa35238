"""Writes a finished study's CSV files."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.base.saving import check_empty, csv_text, write_csv
from engine.methods.registry import SWEPT, parts
from engine.studies.metrics import RATES, Estimate
from engine.studies.panels import feature_namer, panels
from engine.studies.summary import Summary

Rows = Iterator[Sequence[object]]
PREDICTION_COLUMNS = (
    "method", "split", "sample", "subject", "truth", "predicted", "score", "threshold",
)  # fmt: skip
ENDS = [f"{rate}_{end}" for rate in RATES for end in ("low", "high")]
_UNCERTAINTY = [f"{rate}_sd" for rate in RATES] + ENDS
_UNDEFINED = [f"{rate}_undefined_splits" for rate in RATES]


def _values(estimates: dict[str, Estimate]) -> list[float]:
    return [estimates[rate].value for rate in RATES]


def _ends(estimates: dict[str, Estimate]) -> list[float]:
    return [end for rate in RATES for end in (estimates[rate].low, estimates[rate].high)]


def with_ends(estimates: dict[str, Estimate]) -> list[float]:
    """The cells under `RATES` and `ENDS`."""
    return _values(estimates) + _ends(estimates)


def _uncertainty(estimates: dict[str, Estimate]) -> list[float]:
    return [*(estimates[rate].spread for rate in RATES), *_ends(estimates)]


def _predictions(summary: Summary) -> Rows:
    task = summary.study.task
    yield PREDICTION_COLUMNS
    for method, own in summary.methods.items():
        found = own.predictions
        for split, row, called, scores in zip(
            found.split, found.row, found.predicted, found.scores, strict=True
        ):
            sample, score = task.dataset.samples[row], scores[1 if task.positive else called]
            name, outcome = summary.results[split].name, summary.results[split].outcomes[method]
            (threshold,) = outcome.details.get("threshold", [None]) if task.positive else [None]
            yield (
                method,
                name,
                sample.name,
                sample.subject,
                sample.label,
                task.classes[called],
                score,
                threshold,
            )


def _summary(summary: Summary) -> Rows:
    yield ("method", *RATES, "features", "seconds", *_UNCERTAINTY, "features_sd", *_UNDEFINED)
    for method, own in summary.methods.items():
        features = int(own.features) if own.features.is_integer() else round(own.features, 2)
        yield (
            method,
            *_values(own.overall),
            features,
            round(own.seconds, 3),
            *_uncertainty(own.overall),
            own.features_spread,
            *(own.overall[rate].undefined for rate in RATES),
        )


def _classes(summary: Summary) -> Rows:
    yield ("method", "class", *RATES, *_UNCERTAINTY)
    for method, own in summary.methods.items():
        for name, estimates in zip(summary.study.task.classes, own.by_class, strict=True):
            yield (method, name, *_values(estimates), *_uncertainty(estimates))


def _forward(summary: Summary) -> Rows:
    yield ("method", "split", *RATES, *ENDS, "samples", "subjects", "training_subjects")
    for method in summary.methods:
        for step in summary.by_step(method):
            sizes = (step.samples, step.subjects, step.training_subjects)
            yield (method, step.name, *with_ends(step.estimates), *sizes)


def _sweeps(summary: Summary) -> Rows:
    yield ("method", "setting", "value", *RATES)
    for method, own in summary.methods.items():
        if own.sweep:
            setting = SWEPT[parts(method)[1]]
            for value, rates in zip(setting.grid, own.sweep, strict=True):
                yield (method, setting.name, value, *(rates[rate] for rate in RATES))


def _features(summary: Summary) -> Rows:
    yield ("method", "split", "feature", "rank")
    name = feature_namer(summary.study.task.dataset)
    for method, selections in panels(summary).items():
        for result, selected in zip(summary.results, selections, strict=True):
            yield from (
                (method, result.name, name(at), rank) for rank, at in enumerate(selected, 1)
            )


def _search(summary: Summary) -> Rows:
    yield ("method", "split", "setting", "value")
    for method in summary.methods if summary.study.design.budget > 1 else ():
        for result in summary.results:
            searched = result.outcomes[method].searched or {"defaults": None}
            yield from ((method, result.name, *chosen) for chosen in searched.items())


def write_tables(summary: Summary, folder: Path) -> None:
    """A table with nothing to say is not written."""
    for make in (_predictions, _summary, _classes, _forward, _sweeps, _features, _search):
        if len(rows := list(make(summary))) > 1:
            write_csv(folder / f"{make.__name__.lstrip('_')}.csv", csv_text(rows))


def export_tables(summary: Summary, folder: Path) -> None:
    """A copy of the whole study with its tables, which opens on any PC."""
    check_empty(folder)
    shutil.copytree(summary.study.folder, folder, dirs_exist_ok=True)
    write_tables(summary, folder)
