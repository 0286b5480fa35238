"""Reads a table with a row per sample as a dataset."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from device.errors import Question, UserError
from device.messages import Message, listed
from engine.base.text import fold
from engine.datasets.dataset import Dataset, ImportOptions, Kind
from engine.datasets.io.cells import looks_numeric
from engine.datasets.io.orientation import has_row_names
from engine.datasets.io.table import Table
from engine.datasets.io.totals import split_off_summaries
from engine.datasets.sheet import LABEL_NAMES, SUBJECT_NAMES, read_sheet
from engine.signals.mz_axis import is_uneven

_NAME_COLUMNS = ("sample", "sample id", "sample name", "id")
_USUAL_METADATA = (
    "age", "sex", "gender", "bmi", "height", "weight", "batch", "order", "injection order", "time",
    "day", "date", "replicate", *_NAME_COLUMNS, *SUBJECT_NAMES, *LABEL_NAMES,
)  # fmt: skip
_MOST_CODES, _MOST_RIVALS = 12, 1000
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


def sample_names(table: Table) -> list[str]:
    column = table.find(*_NAME_COLUMNS)
    if column is None and table.transposed and has_row_names(table):
        column = 0  # the file's header, whatever stands in its corner
    given = [""] * len(table) if column is None else table.text(column)
    return [name or f"row {number}" for number, name in enumerate(given, 1)]


def read_feature_table(table: Table, options: ImportOptions) -> Dataset:
    table, summaries = split_off_summaries(table)
    features = (
        _chosen(table, options.features) if options.features else _evident(table, options.label)
    )
    mz = _masses(table, features, options.kind)
    if mz is not None:
        features = [features[place] for place in np.argsort(mz)]
    others = sorted(set(range(len(table.header))) - set(features))
    sheet = read_sheet(table, sample_names(table), others, options)
    names = [table.header[column] for column in features]
    if mz is not None:
        names = [name.replace(",", ".") for name in names]
    for role, name in (("label", sheet.label_column), ("subject", sheet.subject_column)):
        if name in names:
            raise UserError(
                Message(f"datasets.among_features.{role}", file=table.name, column=name)
            )
    if len(set(names)) < len(names):
        twice = next(a for a, b in pairwise(sorted(names)) if a == b)
        raise UserError(Message("datasets.feature_twice", file=table.name, feature=twice))
    values = table.numbers(features).astype(np.float32)
    notes = [*table.notes, *sheet.notes]
    peak_lists = mz is not None and is_uneven(np.sort(mz))
    if peak_lists and np.isnan(values).any():
        values[np.isnan(values)] = 0
        notes.append(Message("datasets.note.empty_is_no_peak"))
    roles = ("", sheet.label_column, sheet.subject_column)
    if aside := [
        table.header[c] for c in others if table.header[c] not in roles and table.is_numeric(c)
    ]:
        notes.append(Message("datasets.note.numeric_metadata", names=listed(aside, 12)))
    empty = np.isnan(values).all(0)
    if empty.all():
        raise UserError(Message("datasets.features_empty", file=table.name))
    if empty.any():
        notes.append(Message("datasets.note.empty_features", names=listed(np.array(names)[empty])))
    values = values[:, ~empty]
    sound = np.isnan(values).mean(1) <= 0.5
    if not sound.any():
        raise UserError(Message("datasets.rows_mostly_empty", file=table.name))
    if holes := int(np.isnan(values[sound]).sum()):
        notes.append(Message("datasets.note.empty_cells", count=holes))
    columns = tuple(names[column] for column in np.flatnonzero(~empty))
    return Dataset(
        Kind.TABLE if mz is None else Kind.SPECTRA, values, columns, tuple(sheet.samples),
        peak_lists=peak_lists, left_out=summaries,
        label_column=sheet.label_column, subject_column=sheet.subject_column, notes=tuple(notes),
    ).only(sound.tolist(), Message("datasets.left_out.mostly_empty"))  # fmt: skip


def _masses(table: Table, features: list[int], kind: Kind | None) -> np.ndarray | None:
    """The features' m/z, if their headers are numbers that do more than count columns."""
    with suppress(ValueError):
        mz = np.array([table.header[column].replace(",", ".") for column in features], float)
        counting = mz[0] in (0, 1) and (np.diff(mz) == 1).all()
        distinct = np.isfinite(mz).all() and len(np.unique(mz)) == len(mz)
        if distinct and (kind is Kind.SPECTRA or (kind is None and not counting)):
            return mz
    if kind is Kind.SPECTRA:
        raise UserError(Message("datasets.no_mz_headings", file=table.name))
    return None


def _chosen(table: Table, span: str) -> list[int]:
    def position(name: str) -> int:
        is_place = name.strip().isdecimal() and 1 <= int(name) <= len(table.header)
        return int(name) - 1 if table.find(name) is None and is_place else table.require(name)

    first, colon, last = span.partition(":")
    if not (first and colon and last):
        raise UserError(Message("datasets.bad_feature_span", span=span))
    start, stop = sorted((position(first), position(last)))
    return list(range(start, stop + 1))


def _series(table: Table) -> list[int]:
    """The columns headed by numbers, or else the one numbered series, or else none."""
    if len(masses := [c for c, name in enumerate(table.header) if looks_numeric(name)]) > 1:
        return masses
    series: dict[tuple[str, str], dict[int, int]] = {}
    for column, key in enumerate(table.keys):
        if match := _NUMBERED.fullmatch(key):
            series.setdefault((match[1], match[3]), {})[column] = int(match[2])
    longest, *rest = sorted(series.values(), key=len, reverse=True) or [{}]
    numbers = list(longest.values())
    # TGS822, TGS2600... are part numbers, not a series: other sensors may stand beside them.
    counts_up = len(numbers) > 1 and max(numbers) - min(numbers) < 2 * len(numbers)
    # A far shorter series, such as fold1 and fold2, is metadata.
    alone = all(len(other) == 1 or 10 * len(other) <= len(longest) for other in rest)
    return list(longest) if counts_up and alone else []


def _looks_measured(table: Table, column: int) -> bool:
    """Numbers that are no codes: fractions, or more whole numbers than a code has."""
    values = set(table.text(column)[:500])
    fractions = any(re.search(r"[.,]\d*[1-9]|e-", value, re.IGNORECASE) for value in values)
    return table.is_numeric(column) and (fractions or len(values) > _MOST_CODES)


def _rows_of_measurements(table: Table, label: str | None) -> list[int]:
    """A transposed table's numbers, less the usual metadata. None if some may be codes."""
    known = set(map(fold, (*_USUAL_METADATA, label or "")))
    rows = [
        c for c, key in enumerate(table.keys) if key and key not in known and table.is_numeric(c)
    ]

    def is_code(column: int) -> bool:
        few = 2 * len(set(table.text(column))) <= len(table)
        return few and not _looks_measured(table, column)

    return [] if any(map(is_code, rows[:_MOST_CODES] + rows[-_MOST_CODES:])) else rows


def _evident(table: Table, label: str | None) -> list[int]:
    """A series, unless the other measurements beside it could as well be the features."""
    if table.transposed and (rows := _rows_of_measurements(table, label)):
        return rows
    series = _series(table)
    others = [c for c in sorted(set(range(len(table.header))) - set(series)) if table.header[c]]
    known = {table.find(name) for name in (*_NAME_COLUMNS, *SUBJECT_NAMES, "age")}
    rivals = sum(_looks_measured(table, c) for c in others[:_MOST_RIVALS] if c not in known)
    few_rivals = rivals == 0 if table.transposed else rivals < 2 or 2 * rivals < len(series)
    if series and few_rivals:
        return series
    numeric = [name for c, name in enumerate(table.header) if name and table.is_numeric(c)]
    raise Question(
        Message("datasets.ask.features", file=table.name, columns=listed(numeric, 30)),
        "--features FIRST:LAST",
        table.header,
    )
