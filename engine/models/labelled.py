"""Samples for a model: their labels as a study reads them, and their values as `predict` does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from device.errors import UserError, explain
from device.messages import Message, listed
from engine.base.progress import Progress
from engine.base.text import fold, places_of
from engine.datasets.dataset import Dataset, ImportOptions, Kind, Sample
from engine.datasets.feature_table import sample_names
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.files import File, open_files
from engine.datasets.io.formats import read_table
from engine.datasets.io.totals import split_off_summaries
from engine.datasets.listing import Listing, unlabelled
from engine.datasets.many_files import sheet_of
from engine.datasets.reader import listing_of, only_file, root_of
from engine.datasets.replicates import with_replicates_linked
from engine.datasets.sheet import Sheet, read_sheet
from engine.models.card import Card
from engine.models.model import Input, Model
from engine.models.prediction import read_inputs, with_features_in_columns


@dataclass(frozen=True, eq=False)
class Labelled:
    dataset: Dataset
    """With every sample. The values of one that could not be read are NaN."""
    refusals: dict[str, str]
    """By name: why a sample is refused before the model sees it."""
    trained_subjects: Collection[str] = ()
    """Those that the model is known to have been trained on, by samples that are not here."""


def gather_labelled(
    card: Card, sheet: Sheet, inputs: Sequence[Input], left_out: Sequence[tuple[str, str]] = ()
) -> Labelled:
    """`inputs` has one for each of the sheet's samples."""
    values = np.full((len(inputs), *card.shape), np.nan, np.float32)
    for row, each in enumerate(inputs):
        if each.values is not None:
            values[row] = each.values
    dataset = Dataset(
        card.kind, values, card.columns, tuple(sheet.samples), card.grid,
        label_column=sheet.label_column, subject_column=sheet.subject_column,
        notes=tuple(sheet.notes), left_out=tuple(left_out),
    )  # fmt: skip
    pairs = zip(sheet.samples, inputs, strict=True)
    return Labelled(dataset, {sample.name: each.refusal for sample, each in pairs if each.refusal})


def read_labelled(model: Model, path: Path, options: ImportOptions, progress: Progress) -> Labelled:
    _check_options(model.card, options)
    with open_files(root_of(path)) as files:
        only = only_file(files)
        if only and model.card.kind is not Kind.RECORDINGS:
            labelled = _from_table(model, only, options)
        else:
            options = replace(options, kind=model.card.kind)
            listing = unlabelled([only]) if only else listing_of(files, options)
            labelled = _from_listing(model, listing, options, progress)
    if not options.subject:
        return replace(labelled, dataset=_with_replicates_linked(labelled.dataset))
    if not labelled.dataset.subject_column:
        raise UserError(Message("datasets.does_not_apply.subject"))
    return labelled


def _check_options(card: Card, options: ImportOptions) -> None:
    """The model knows its sensors and features by name, so these options can only agree with it."""
    if options.kind not in (None, card.kind):
        raise UserError(
            Message(
                "evaluation.other_kind",
                kind=Message(f"datasets.kind.{card.kind}"),
                given=Message(f"datasets.kind.{options.kind}"),
            )
        )
    chosen = set(map(fold, options.channels or card.columns))
    if lacking := [name for name in card.columns if fold(name) not in chosen]:
        raise UserError(Message("evaluation.channels_lacking", names=listed(lacking)))


def _from_listing(
    model: Model, listing: Listing, options: ImportOptions, progress: Progress
) -> Labelled:
    progress.begin(Message("datasets.reading"), len(listing.files))
    read = {}
    for file in listing.files:
        read[file] = dict(read_inputs(model, file, options.layout))
        progress.advance()
    sheet = sheet_of(listing, {file: list(parts) for file, parts in read.items()}, options)
    inputs = [each for parts in read.values() for each in parts.values()]
    inputs += [Input(refusal=explain(listing.absent[s.name])) for s in listing.without_file]
    sheet = replace(sheet, samples=[*sheet.samples, *listing.without_file])
    return gather_labelled(model.card, sheet, inputs, listing.left_out)


def _from_table(model: Model, file: File, options: ImportOptions) -> Labelled:
    card = model.card
    if card.kind is Kind.TABLE:
        table = with_features_in_columns(file, card.columns, options.layout)
        features = set(places_of(card.columns, table.header))
    else:
        table = read_table(file, all_numbers=True, layout=options.layout)
        features = {column for column, name in enumerate(table.header) if looks_numeric(name)}
    read = read_inputs(model, file, options.layout)
    if not read[0][0]:
        raise UserError(read[0][1].refusal or Message("datasets.no_labels"))
    table, summaries = split_off_summaries(table)
    others = [column for column in range(len(table.header)) if column not in features]
    sheet = read_sheet(table, sample_names(table), others, options)
    # Rows without a label may share a name.
    by_name: dict[str, list[Input]] = {}
    for name, each in read:
        by_name.setdefault(name, []).append(each)
    inputs = [by_name[sample.name].pop(0) for sample in sheet.samples]
    return gather_labelled(card, sheet, inputs, summaries)


def has_values(dataset: Dataset) -> np.ndarray:
    return np.array([not np.isnan(sample).all() for sample in dataset.values], bool)


def _with_replicates_linked(dataset: Dataset) -> Dataset:
    """As a study links them, among the samples that could be read."""
    if not (known := has_values(dataset)).any():
        return dataset
    linked = with_replicates_linked(dataset.only(known.tolist(), ""))
    found = iter(linked.samples)
    samples: list[Sample] = [
        next(found) if is_known else sample
        for sample, is_known in zip(dataset.samples, known, strict=True)
    ]
    return replace(dataset, samples=tuple(samples), notes=linked.notes)
