"""What came of reading the user's data with the user's answers so far. It needs no screen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from device.errors import UserError
from engine.base.progress import Progress
from engine.datasets.dataset import Dataset, ImportOptions
from engine.datasets.overview import Overview
from engine.datasets.reader import read_dataset
from engine.datasets.task import MAX_CLASSES, Task, make_task
from engine.lab.cohort import Cohort, read_cohort
from engine.methods.settings import parse_settings
from engine.studies.curves import overview_of
from engine.studies.design import with_usual_preprocessing

if TYPE_CHECKING:
    from engine.records.store import Records


@dataclass(frozen=True)
class Request:
    source: Path | Cohort
    options: ImportOptions = ImportOptions()  # noqa: RUF009 - it is frozen
    classes: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    preprocessing: tuple[str, ...] | None = None
    """Of spectra, each as NAME=VALUE. None asks for the usual."""


@dataclass(frozen=True, eq=False)
class Reading:
    """As far as it got: the dataset, then the task; `problem` is what stopped it."""

    request: Request
    dataset: Dataset | None = None
    task: Task | None = None
    curves: Overview | None = None
    problem: UserError | None = None

    @property
    def shown(self) -> Dataset | None:
        return self.task.dataset if self.task else self.dataset


def read(
    request: Request, earlier: Reading | None, records: Callable[[], Records], progress: Progress
) -> Reading:
    """Files are read again only if the source or the import options changed."""
    reading = Reading(request)
    same = earlier and (earlier.request.source, earlier.request.options) == (
        request.source,
        request.options,
    )
    try:
        dataset = earlier.dataset if earlier and same else None
        dataset = dataset or (
            read_cohort(records(), request.source, request.options, progress)
            if isinstance(request.source, Cohort)
            else read_dataset(request.source, request.options, progress)
        )
        if request.preprocessing is None:
            usual = with_usual_preprocessing(dataset, {})
            request = replace(request, preprocessing=tuple(f"{k}={v}" for k, v in usual.items()))
        reading = Reading(request, dataset)
        reading = replace(reading, task=make_task(dataset, request.classes, request.positive))
    except UserError as error:
        reading = replace(reading, problem=error)
    if (shown := reading.shown) and len(shown.class_counts) <= MAX_CLASSES:
        try:
            return replace(
                reading, curves=overview_of(shown, parse_settings(request.preprocessing or ()))
            )
        except UserError as error:
            return replace(reading, task=None, curves=overview_of(shown, {}), problem=error)
    return reading
