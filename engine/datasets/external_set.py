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
from engine.datasets.dataset import Dataset, ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.spectra import check_polarity
from engine.signals.mz_axis import WHOLE_RANGE

_PREFIX = "test/"


def with_test_set(
    first: Dataset,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    used: tuple[float, float] = WHOLE_RANGE,
) -> Dataset:
    """Both datasets as one, with the second held out. Nothing about the first depends on it.

    Spectra need to cover only the `used` m/z.
    """
    second = read_dataset(path, replace(options, grid=first.grid), progress)
    if second.kind is not first.kind:
        raise UserError(
            Message(
                "datasets.second.other_kind",
                path=path,
                kind=Message(f"datasets.kind.{second.kind}"),
                first=Message(f"datasets.kind.{first.kind}"),
            )
        )
    common_origin(
        {
            Message("datasets.second.first_name"): first.origin,
            Message("datasets.second.second_name"): second.origin,
        }
    )
    try:
        values = in_columns(second, first.columns, first.peak_lists, used)
    except UserError as error:
        raise UserError(Message("datasets.second.mismatch", path=path, cause=error)) from error
    second = replace(second, values=values)
    labels = {fold(name): name for name in first.class_counts}
    second = second.only(
        [fold(s.label) in labels for s in second.samples],
        Message("datasets.left_out.class_not_in_first"),
    )
    if not len(second):
        raise UserError(
            Message("datasets.second.no_common_class", path=path, classes=listed(labels.values()))
        )
    # Subjects that are named in both are the same people; file and row names say nothing.
    named = bool(first.subject_column and second.subject_column)
    subjects = {fold(s.subject): s.subject for s in first.samples} if named else {}
    names = {sample.name for sample in first.samples}
    samples = [
        replace(
            sample,
            name=_PREFIX + sample.name,
            label=labels[fold(sample.label)],
            subject=subjects.get(fold(sample.subject), _PREFIX + sample.subject),
            # A file of the very same name is more likely a namesake than a replicate.
            series=_PREFIX * bool(sample.series and sample.name in names) + sample.series,
            held_out=True,
        )
        for sample in second.samples
    ]
    check_polarity([*first.samples, *samples])
    notes = [Message("datasets.note.of_second", note=note) for note in second.notes]
    people = [
        {key for s in side for key in (s.subject, s.series)} for side in (first.samples, samples)
    ]
    if shared := people[0] & people[1] - {""}:
        notes.append(
            Message("datasets.note.in_both", count=len(shared), names=listed(sorted(shared)))
        )
    return replace(
        first,
        values=np.concatenate([first.values, second.values]),
        samples=(*first.samples, *samples),
        notes=(*first.notes, *notes),
        left_out=(*first.left_out, *((_PREFIX + name, why) for name, why in second.left_out)),
    )
