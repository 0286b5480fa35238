"""An external test set: a second dataset, brought into the shape of the first."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.base.origins import common_origin
from engine.base.progress import Progress
from engine.base.text import fold
from engine.datasets.columns import in_columns
from engine.datasets.dataset import PATIENT_COLUMN, Dataset, ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.spectra import check_polarity
from engine.signals.mz_axis import WHOLE_RANGE

_PREFIX = "test/"


def read_second(
    first: Dataset,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    used: tuple[float, float] = WHOLE_RANGE,
) -> Dataset:
    """With its values in the first's columns. Spectra need to cover only the `used` m/z."""
    second = read_dataset(path, replace(options, grid=first.grid), progress)
    if second.kind is not first.kind:
        kind, wanted = (Message(f"datasets.kind.{each.kind}") for each in (second, first))
        raise UserError(Message("datasets.second.other_kind", path=path, kind=kind, first=wanted))
    origins = {"first": first.origin, "second": second.origin}
    common_origin({Message(f"datasets.second.{which}_name"): o for which, o in origins.items()})
    try:
        values = in_columns(second, first.columns, first.peak_lists, used)
    except UserError as error:
        raise UserError(Message("datasets.second.mismatch", path=path, cause=error)) from error
    return replace(second, values=values, columns=first.columns)


def joined(first: Dataset, second: Dataset, prefix: str) -> Dataset:
    """Both as one, with the second's samples last, held out, and named with the `prefix`."""
    # Subjects that are named in both are the same people; file and row names say nothing.
    named = all(d.subject_column or PATIENT_COLUMN in d.metadata_columns for d in (first, second))
    subjects = {fold(s.subject): s.subject for s in first.samples} if named else {}
    names = {sample.name for sample in first.samples}
    samples = [
        replace(
            sample,
            name=prefix + sample.name,
            subject=subjects.get(fold(sample.subject), prefix + sample.subject),
            # A file of the very same name is more likely a namesake than a replicate.
            series=prefix * bool(sample.series and sample.name in names) + sample.series,
            held_out=True,
        )
        for sample in second.samples
    ]
    check_polarity([*first.samples, *samples])
    notes = [Message("datasets.note.of_second", note=note) for note in second.notes]
    return replace(
        first,
        values=np.concatenate([first.values, second.values]),
        samples=(*first.samples, *samples),
        notes=(*first.notes, *notes),
        left_out=(*first.left_out, *((prefix + name, why) for name, why in second.left_out)),
    )


def with_test_set(
    first: Dataset,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    used: tuple[float, float] = WHOLE_RANGE,
) -> Dataset:
    """Both datasets as one, with the second held out. Nothing about the first depends on it."""
    second = read_second(first, path, options, progress, used)
    labels = {fold(name): name for name in first.class_counts}
    known = [fold(sample.label) in labels for sample in second.samples]
    second = second.only(known, Message("datasets.left_out.class_not_in_first"))
    if not len(second):
        raise UserError(
            Message("datasets.second.no_common_class", path=path, classes=listed(labels.values()))
        )
    samples = tuple(replace(s, label=labels[fold(s.label)]) for s in second.samples)
    both = joined(first, replace(second, samples=samples), _PREFIX)
    people = [
        {key for s in side for key in (s.subject, s.series)}
        for side in (first.samples, both.samples[len(first) :])
    ]
    if not (shared := people[0] & people[1] - {""}):
        return both
    note = Message("datasets.note.in_both", count=len(shared), names=listed(sorted(shared)))
    return replace(both, notes=(*both.notes, note))
