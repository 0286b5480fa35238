"""Names, labels, subjects and metadata, from the columns of a sample sheet or a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from device.errors import UserError
from device.messages import Message, listed
from engine.base.text import fold, tidy, unify
from engine.datasets.dataset import ImportOptions, Sample
from engine.datasets.io.table import Table

LABEL_NAMES = ("label", "class")
SUBJECT_NAMES = ("subject", "subject id", "patient", "patient id", "participant", "person")
_UNKNOWN = {"", "?", "na", "n/a", "nan", "#n/a", "null"}
NO_SUBJECTS = Message("datasets.note.no_subjects")


@dataclass(frozen=True)
class Sheet:
    samples: list[Sample]
    label_column: str | None
    subject_column: str | None
    notes: Sequence[str]


def _known(values: list[str]) -> list[str]:
    return unify(["" if value.lower() in _UNKNOWN else value for value in values])


def label_and_subject(
    titles: Collection[str], options: ImportOptions
) -> tuple[str | None, str | None]:
    """The label and subject columns that the options choose among those made from paths."""

    def chosen(role: str, name: str | None) -> str | None:
        title = next((title for title in titles if fold(title) == fold(name or "")), None)
        if name and titles and not title and fold(name) != role:
            raise UserError(Message(f"datasets.not_in_paths.{role}", titles=listed(titles)))
        return title

    return chosen("label", options.label), chosen("subject", options.subject)


def read_sheet(
    table: Table, names: list[str], metadata: Sequence[int], options: ImportOptions
) -> Sheet:
    label = table.require(options.label) if options.label else table.find(*LABEL_NAMES)
    subject = table.require(options.subject) if options.subject else table.find(*SUBJECT_NAMES)
    columns = {c: _known(table.text(c)) for c in (*metadata, label, subject) if c is not None}
    labels = [""] * len(table) if label is None else columns[label]
    subjects = names if subject is None else columns[subject]
    seen: set[str] = set()
    for row, name in enumerate(names):
        if name in seen and (labels[row] or label is None):
            where = {"file": table.name, "row": table.row_numbers[row]}
            raise UserError(Message("datasets.sheet.sample_twice", sample=name, **where))
        seen.add(name)
        if subject is not None and labels[row] and not subjects[row]:
            raise UserError(Message("datasets.sheet.no_subject", place=table.place(row, subject)))
    titled = {table.header[c]: values for c, values in sorted(columns.items()) if table.header[c]}
    samples = [
        Sample(name, labels[row], subjects[row], {title: v[row] for title, v in titled.items()})
        for row, name in enumerate(names)
    ]
    notes = [NO_SUBJECTS] if subject is None else []
    if label is not None:
        pairs = Counter(zip(map(tidy, table.text(label)), labels, strict=True))
        if merged := [
            Message("datasets.spelled_as", typed=typed, usual=usual)
            for typed, usual in pairs
            if usual and typed != usual
        ]:
            notes.append(Message("datasets.note.labels_joined", spellings=listed(merged)))
    label_column, subject_column = (
        None if c is None else table.header[c] for c in (label, subject)
    )
    return Sheet(samples, label_column, subject_column, notes)
