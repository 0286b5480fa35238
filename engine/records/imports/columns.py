"""Maps the columns of a patient list to the records' fields, and reads their cells."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any

from device.errors import UserError
from device.messages import Message, listed
from engine.base.dates import is_day_first
from engine.base.saving import from_spreadsheet_text
from engine.base.text import tidy
from engine.datasets.dataset import PATIENT_COLUMN, REVISION_COLUMN, TEST_COLUMN
from engine.datasets.io.table import Table
from engine.records.definition import Field, FieldKind
from engine.records.imports import headings
from engine.records.patient import PARTICULARS, Particular

OF_THE_TEST = {
    "test_date": Particular(Message("records.field.test_date"), date),
    "hours_fasting": Particular(
        Message("records.field.hours_fasting"), float, most=1000, unit="h|hours?|小时"
    ),
    "hours_since_cigarette": Particular(
        Message("records.field.hours_since_cigarette"), float, most=1_000_000, unit="h|hours?|小时"
    ),
    "operator": Particular(Message("records.field.operator")),
    "station": Particular(Message("records.field.station"), longest=255),
}
FIELDS = PARTICULARS | OF_THE_TEST
type Fields = Mapping[str, Particular | Field]
"""What a list's columns can become: particulars by name, and the study's own fields by id."""
LEFT_OUT, FILE = "left out", "file"
_TAKE_SEVERAL = {"name", "treatment_start", "notes"}
_NEVER_DROPPED_UNASKED = {"consent", "withdrawal_date", "treatment", "treatment_start"}
_OUR_OWN = {
    *map(headings.key_of, FIELDS), "subject", "statedage", "referencediagnosis",
    "hourssinceacigarette",
}  # fmt: skip
_LOST_LETTERS = re.compile(r"\?\?|\w\?\w")
_ROUNDED_CODE = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)
_QUOTED_FOR_EXCEL = re.compile(r'="([^"]*)"')
_NO_BIRTH_DATE = date(1900, 1, 1)  # what hospitals' databases give for an empty one
_DATES = (date, FieldKind.DATE, FieldKind.DATE_AND_TIME)
_EXAMPLES = 3


@dataclass(frozen=True)
class Column:
    place: int
    heading: str
    examples: tuple[str, ...]
    field: str | None
    """One of the `Fields`, `LEFT_OUT` or `FILE`. None until the user has decided."""
    chosen: bool = False
    """By the user, now or for an earlier list with these headings."""

    @property
    def title(self) -> str:
        return self.heading or Message("imports.column", number=self.place + 1)


def is_our_own(heading: str) -> bool:
    """Whether the records' exports have such a column."""
    exported = ("file", "label", "date", PATIENT_COLUMN, TEST_COLUMN, REVISION_COLUMN)
    return headings.key_of(heading) in {*_OUR_OWN, *map(headings.key_of, exported)}


def map_columns(
    table: Table, fields: Fields, remembered: Mapping[str, str], chosen: Mapping[int, str]
) -> list[Column]:
    """What the user has chosen for such a list comes first, then our own heading, then others."""
    of_the_study = {
        headings.key_of(heading): field.id
        for field in fields.values()
        if isinstance(field, Field)
        for heading in (field.name, field.title)
    }
    meanings = [
        of_the_study.get(headings.key_of(h)) or headings.meaning_of(h) for h in table.header
    ]
    if "name" not in meanings:
        parts = map(headings.is_part_of_a_name, table.header)
        meanings = [
            m or ("name" if part else None) for part, m in zip(parts, meanings, strict=True)
        ]
    layout, columns = _layout(table.header), {}
    ranks = defaultdict[str, dict[int, int]](dict)
    for place, heading in enumerate(table.header):
        key = headings.key_of(heading)
        texts = (tidy(cell or "") for cell in dict.fromkeys(table.cells[:, place]))
        examples = tuple(islice(filter(None, texts), _EXAMPLES))
        choice = chosen.get(place) or remembered.get(f"{layout}:{place}:{key}")
        field = choice or meanings[place] or remembered.get(key)
        if field not in (*fields, LEFT_OUT, FILE):
            field = None if examples and headings.may_decide_the_cohort(heading) else LEFT_OUT
        if heading or examples:
            columns[place] = Column(place, heading, examples, field, field == choice)
        if field in fields and place in columns:
            rank = [place in chosen, choice, key in _OUR_OWN or key in of_the_study, True]
            ranks[str(field)][place] = list(map(bool, rank)).index(True)
    for name, rivals in ranks.items():
        if len(rivals) > 1 and not _join(name, [columns[place] for place in rivals]):
            best = [place for place, rank in rivals.items() if rank == min(rivals.values())]
            for place in rivals if len(best) > 1 else rivals.keys() - best:
                ask = place in best or name in _NEVER_DROPPED_UNASKED
                columns[place] = replace(columns[place], field=None if ask else LEFT_OUT)
    return list(columns.values())


def _layout(header: Sequence[str]) -> str:
    keys = [key for key in map(headings.key_of, header) if key]
    return hashlib.sha256(repr(keys).encode()).hexdigest()[:12]


def _join(field: str, columns: Sequence[Column]) -> bool:
    """Whether these make one value together. A whole name joins no other, unless the user says."""
    if field == "name":
        return all(each.chosen or not headings.meaning_of(each.heading) for each in columns)
    return field in _TAKE_SEVERAL


def with_choice(chosen: Mapping[int, str], place: int, field: str) -> dict[int, str]:
    """A field that takes one column goes to the latest choice."""
    shared = field == LEFT_OUT or field in _TAKE_SEVERAL
    return {n: other for n, other in chosen.items() if shared or other != field} | {place: field}


def to_remember(columns: Sequence[Column]) -> dict[str, str]:
    """Each choice for lists with these very headings, and for any list if its heading is unknown.

    One hospital's 'date' must not decide what another's is.
    """
    layout, remembered = _layout([column.heading for column in columns]), {}
    for column in columns:
        if column.chosen and column.field and column.field != FILE:
            key = headings.key_of(column.heading)
            remembered[f"{layout}:{column.place}:{key}"] = column.field
            if key and column.field != LEFT_OUT and not headings.meaning_of(key):
                remembered[key] = column.field
    return remembered


def read_columns(table: Table, columns: Sequence[Column], fields: Fields) -> dict[str, list[Any]]:
    """For each field that has a column, its value in each row."""
    if undecided := [
        Message("imports.quoted", text=column.title) for column in columns if column.field is None
    ]:
        raise UserError(
            Message("imports.choose_columns", name=table.name, columns=listed(undecided))
        )
    sources = {name: [each for each in columns if each.field == name] for name in fields}
    if not sources["study_code"]:
        raise UserError(Message("imports.choose_code_column", name=table.name))
    return {
        name: _read_field(table, name, fields[name], found)
        for name, found in sources.items()
        if found
    }


def _read_field(
    table: Table, field: str, reader: Particular | Field, columns: Sequence[Column]
) -> list[Any]:
    values = [_read_column(table, field, reader, column) for column in columns]
    if len(values) == 1:
        return values[0]
    known = (filter(None, row) for row in zip(*values, strict=True))
    if field == "treatment_start":
        return [min(days, default=None) for days in known]
    return [(" " if field == "name" else "\n").join(texts) for texts in known]


def _read_cell(text: str, field: str, reader: Particular | Field, day_first: bool | None) -> Any:
    if "\ufffd" in text or (field == "name" and _LOST_LETTERS.search(text)):
        raise ValueError(Message("imports.lost_letters", text=text[:40]))
    if (field == "study_code" or reader.kind is FieldKind.TEXT) and _ROUNDED_CODE.fullmatch(text):
        raise ValueError(Message("imports.lost_digits", text=text[:40]))
    quoted = _QUOTED_FOR_EXCEL.fullmatch(text)
    value = reader.read(quoted[1] if quoted else from_spreadsheet_text(text), day_first)
    if isinstance(reader, Particular):
        reader.check(value)
    return None if field == "birth_date" and value == _NO_BIRTH_DATE else value


def _read_column(table: Table, field: str, reader: Particular | Field, column: Column) -> list[Any]:
    texts, prefix = table.text(column.place), ""
    if field == "notes":
        texts = [cell or "" for cell in table.cells[:, column.place]]
        if column.heading and headings.meaning_of(column.heading) != "notes":
            prefix = f"{column.heading}: "
    day_first = is_day_first(set(texts)) if reader.kind in _DATES else None
    if day_first is None:
        day_first = headings.says_day_first(column.heading)
    values = {}
    for text in dict.fromkeys(texts):
        try:
            value = _read_cell(text, field, reader, day_first)
        except (ValueError, UserError) as error:
            place = table.place(texts.index(text), column.place)
            raise UserError(Message("imports.bad_cell", place=place, cause=error)) from error
        values[text] = prefix + value if prefix and value else value
    return [values[text] for text in texts]
