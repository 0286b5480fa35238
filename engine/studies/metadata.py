"""A dataset's columns of metadata, as numbers or levels, and what their names say of them."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.base.dates import is_day_first, read_date
from engine.base.text import fold
from engine.datasets.dataset import Dataset
from engine.datasets.task import Task

_BOOKKEEPING = re.compile(r"fold.*|split|sample|file(name)?|testid|patientid|nameprefix")
_CIRCUMSTANCE = re.compile(
    r"\b(age|sex|temp|rh|bmi|day|time|run|plate|device|station|clinic|cent(re|er))s?\b|^site\b"
    r"|\b(date|timestamp|gender|temperature|humid|batch|operator|hospital|instrument|revision)"
    r"|(study|sampling|collection|recruitment) site|smok|pack ?year|fasting|cigarette"
    r"|年龄|性别|吸烟|日期"
)
_OF_THE_DISEASE = re.compile(
    r"diagnos|treatment|surg|death|surviv|onset|\bstage|histolog|\bgrade|\btnm|tumou?r|metasta"
    r"|分期|病理|诊断"
)
_MAY_RECODE_THE_LABEL = re.compile(r"group|class|label|status|outcome|type|disease")
_OF_THE_PERSON = re.compile(
    r"\b(age|sex|bmi|temp|rh|time|name|hours?|birth)\b|gender|smok|pack ?year|fasting|cigarette"
    r"|temperature|humid|disease|ethnic|\brace|weight|height|年龄|性别|吸烟"
)
_ANSWERS = {"", "yes", "no", "y", "n", "true", "false", "m", "f", "male", "female", "unknown"}
_OCCASION = re.compile(r"date|day|batch|run|plate|chip|日期")
_FEWEST_IN_A_BATCH = 4
_NUMBER = re.compile(r"[<>≤≥=~ ]*([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)\D{0,8}", re.IGNORECASE)
_READABLE_SHARE = 0.9
_MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    texts: np.ndarray
    numbers: np.ndarray | None
    """NaN where it is empty; None for a column of names. A date is its day's number."""

    @property
    def _words(self) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", self.name).lower().strip()

    @property
    def is_circumstance(self) -> bool:
        """By its name, something known before the test. Only those may stand on a card by level."""
        return bool(_CIRCUMSTANCE.search(self._words)) and not _OF_THE_DISEASE.search(self._words)

    @property
    def known(self) -> np.ndarray:
        return self.texts != "" if self.numbers is None else ~np.isnan(self.numbers)

    @property
    def is_date(self) -> bool:
        return self.numbers is not None and not _NUMBER.fullmatch(self.texts[self.known][0])

    def is_nearly_unique(self, subjects: int) -> bool:
        """Whether nearly every subject has a value of their own, as with a name or a remark."""
        levels = len(set(self.texts[self.known]))
        return bool(levels > max(_MOST_LEVELS, 0.8 * min(subjects, self.known.sum())))

    def follows_from(self, y: np.ndarray) -> bool:
        """A consequence of the class, such as a stage, or the label in other words."""
        recodes = len(set(zip(self.texts, y.tolist(), strict=True))) == len(set(self.texts))
        return bool(
            _OF_THE_DISEASE.search(self._words)
            or (recodes and _MAY_RECODE_THE_LABEL.search(self._words))
        )

    @property
    def may_be_batch(self) -> bool:
        """Whatever puts many samples together, unless it is about the person or the disease."""
        levels = {fold(text) for text in set(self.texts)}
        if _OF_THE_PERSON.search(self._words) or _OF_THE_DISEASE.search(self._words):
            return False
        if _OCCASION.search(self._words):
            return True
        few = _FEWEST_IN_A_BATCH * len(levels) <= len(self.texts)
        return few and not levels <= _ANSWERS and (self.is_circumstance or not self.is_ordered)

    @property
    def is_ordered(self) -> bool:
        return self.numbers is not None and len(set(self.texts)) > _MOST_LEVELS

    @property
    def is_quantity(self) -> bool:
        """Such as age, which rises or falls with the class; a date's or a batch's need not."""
        return self.is_ordered and not re.search(
            "date|day|time|batch|run|plate|chip", fold(self.name)
        )

    def features(self) -> np.ndarray:
        """For a tree: the number with empty cells below all others, or a column per level."""
        if self.numbers is not None:
            return np.nan_to_num(self.numbers, nan=np.nanmin(self.numbers) - 1)[:, None]
        levels, counts = np.unique(self.texts, return_counts=True)
        return self.texts[:, None] == levels[np.argsort(-counts)[:100]]


def _number(text: str) -> float:
    """Also of ">89" and "63 years"."""
    if not (match := _NUMBER.fullmatch(text)):
        raise ValueError(text)
    return float(match[1].replace(",", "."))


def _numbers(texts: list[str]) -> np.ndarray | None:
    """A stray word among numbers or dates counts as an empty cell."""
    distinct = set(texts) - {""}
    day_first, filled = is_day_first(distinct), len(texts) - texts.count("")
    for read in (_number, lambda text: read_date(text, day_first).toordinal()):
        known = {}
        for text in distinct:
            with suppress(ValueError):
                known[text] = read(text)
        numbers = np.array([known.get(text, np.nan) for text in texts], float)
        numbers[np.abs(numbers) > 1e18] = np.nan
        # Codes such as 1a and 1b are names.
        apart = len(set(known.values())) >= min(len(known), _MOST_LEVELS)
        if apart and np.isfinite(numbers).sum() >= max(_READABLE_SHARE * filled, 1):
            return numbers
    return None


def columns_of(task: Task) -> list[Column]:
    """Those that vary, without the label, the subject, and what only serves to name or to split."""
    dataset = task.dataset
    columns = (
        column_of(dataset, name)
        for name in dataset.metadata_columns
        if name not in (dataset.label_column, dataset.subject_column)
        and not _BOOKKEEPING.fullmatch(fold(name))
    )
    return [column for column in columns if len(set(column.texts)) > 1]


def column_of(dataset: Dataset, name: str) -> Column:
    texts = [sample.metadata.get(name, "") for sample in dataset.samples]
    return Column(name, np.array(texts), _numbers(texts))
