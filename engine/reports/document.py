"""A report as data: headings, paragraphs, tables, and figures by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple


class Style(StrEnum):
    PLAIN = auto()
    MUTED = auto()
    WARNING = auto()
    RESULT = auto()


@dataclass(frozen=True)
class Heading:
    text: str
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Style = Style.PLAIN
    lead: str = ""
    """Bold words before the text. Where there are any, the style is theirs."""


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Facts:
    """Values by their titles, in columns."""

    columns: Sequence[dict[str, str]]


@dataclass(frozen=True)
class Figure:
    name: str
    """Whoever draws the report supplies a picture for it."""


@dataclass(frozen=True)
class Blanks:
    """Lines to be filled in by hand, side by side."""

    titles: Sequence[str]


Block = Heading | Paragraph | Table | Facts | Figure | Blanks


@dataclass(frozen=True)
class Report:
    title: str
    footer: str
    blocks: Sequence[Block]
    letterhead: Sequence[str] = ()
    """Lines above the title, of which the first stands out."""
    one_page: bool = False
    """Its figures shrink until it fits, so that no signature stands on a page of its own."""
