"""Rows of totals and averages, which people add below their data."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from device.messages import Message
from engine.datasets.io.table import Table

_TOTAL = r"(grand |sub)?totals?|[合总總小共][计計]|共 ?\d+ ?[例人条]"
_TOTAL_AND_MORE = re.compile(rf"({_TOTAL})([\s:：].*)?", re.I)
_SUMMARY = re.compile(
    rf"({_TOTAL}|sum|mean|average|avg\.?|median|[总總]和|平均[值数]?|均值)\s*([:：(（].*)?", re.I
)
_SPREAD = re.compile(r"(sd|sem?|st(d|d?\.? ?dev)|r?sd|cv|m(in|ax)(imum)?|n|count|标准差)\W*", re.I)


def is_total(title: str) -> bool:
    """Whether a title is a total's, also with words behind it: `Total 24 patients`."""
    return bool(_TOTAL_AND_MORE.fullmatch(title))


def summary_places(titles: Sequence[str]) -> list[int]:
    """Of the rows that these titles show to be totals or averages.

    `Total VOC` is a sensor, a recurring `average` is a class, and `SD` or `Max` may be a person
    unless it follows such a row.
    """
    counts, places = Counter(titles), list[int]()
    for place, title in enumerate(titles):
        follows = places[-1:] == [place - 1] and _SPREAD.fullmatch(title)
        if follows or (counts[title] == 1 and _SUMMARY.fullmatch(title)):
            places.append(place)
    return places


def split_off_summaries(table: Table) -> tuple[Table, tuple[tuple[str, str], ...]]:
    """The table without totals and averages, and the title and reason of each row left out."""
    if table.cells.dtype != object:
        return table, ()
    titles = [next(filter(None, (str(c or "").strip() for c in row)), "") for row in table.cells]
    if not 0 < len(places := summary_places(titles)) < len(table):
        return table, ()
    left_out = tuple((titles[place], Message("datasets.left_out.totals")) for place in places)
    return table.select(np.delete(np.arange(len(table)), places)), left_out
