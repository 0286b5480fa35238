"""Tables whose columns are declared once, for their sheet and for the codebook."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from device.messages import Message
from engine.base.workbook import Sheet
from engine.records.definition import Field

TEXT, NUMBER, DAY, MOMENT, FLAG = "text", "number", "date", "datetime", "flag"
_WIDTHS = {TEXT: 16, DAY: 11, MOMENT: 19}
_RESERVED_IN_R = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
_CODEBOOK = {"sheet": 12, "column": 24, "type": 10, "unit": 12, "choices": 44, "description": 120}


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    value: Callable[[Any], object]
    unit: str = ""
    choices: Collection[str] = ()
    description: str = ""
    """Empty for that in the catalogue."""


type Tables = dict[str, tuple[list[Column], Sequence[Any]]]
"""By the sheet's name: its columns, and an entry for each row."""


def column_name(field: Field, taken: Collection[str]) -> str:
    """One that R and pandas take as it is."""
    letters = unicodedata.normalize("NFKD", field.name).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[a-z\d]+", letters.lower()))
    if name[:1].isalpha() and name not in (*taken, *_RESERVED_IN_R):
        return name
    return "_".join(filter(None, ["field", name, field.id[:4] + field.id[16:]]))


def _sheet(name: str, columns: list[Column], entries: Sequence[Any]) -> Sheet:
    rows = ([column.value(entry) for column in columns] for entry in entries)
    return Sheet(name, {column.name: _WIDTHS.get(column.kind, 0) for column in columns}, rows)


def sheets_of(tables: Tables) -> list[Sheet]:
    """The codebook comes last."""
    codebook = [
        [sheet, c.name, c.kind, c.unit, "; ".join(("0", "1") if c.kind == FLAG else c.choices),
         c.description or Message(f"workbook.column.{c.name}")]
        for sheet, (columns, _) in tables.items()
        for c in columns
    ]  # fmt: skip
    sheets = [_sheet(name, *table) for name, table in tables.items()]
    return [*sheets, Sheet("codebook", _CODEBOOK, codebook)]
