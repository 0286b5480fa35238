"""The study's definition: its names, its diagnoses and its own fields, as plain objects.

A field's value is text under the field's id, so no change of the definition touches a stored value.
"""

import hashlib
import json
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from enum import auto
from typing import Any, Self

from device.errors import UserError
from device.messages import Message, listed
from engine.base.dates import read_date, read_time
from engine.base.text import fold, tidy
from engine.records.patient import PARTICULARS, Labelled, is_unknown, read_number

LONGEST_NAME, LONGEST_VALUE, LONGEST_NOTE = 60, 200, 1000
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, "≤": operator.le,
    ">": operator.gt, ">=": operator.ge, "≥": operator.ge,
}  # fmt: skip


def number_text(number: float | None) -> str:
    return "" if number is None else f"{number:.15g}"


class Scope(Labelled):
    PATIENT = auto()
    TEST = auto()


class FieldKind(Labelled):
    TEXT = auto()
    NUMBER = auto()
    CHOICE = auto()
    DATE = auto()
    DATE_AND_TIME = auto()


@dataclass(frozen=True)
class Field:
    """A field that the study has defined, of a patient or of a test."""

    name: str
    scope: Scope
    kind: FieldKind = FieldKind.TEXT
    required: bool = False
    unique: bool = False
    identifies: bool | None = None
    """Then it reaches no study, model or research export. By default, a text or unique one."""
    unit: str = ""
    lowest: float | None = None
    highest: float | None = None
    choices: tuple[str, ...] = ()
    retired: bool = False
    """It is no longer asked for. Its values stay."""
    id: str = ""
    """From how it was first defined, so that two stations' like fields merge into one."""

    def __post_init__(self) -> None:
        if self.identifies is None:
            object.__setattr__(self, "identifies", self.kind is FieldKind.TEXT or self.unique)
        if not self.id:
            first = f"{self.scope} {self.kind} {self.identifies} {self.unit} {fold(self.name)}"
            object.__setattr__(self, "id", hashlib.sha256(first.encode()).hexdigest()[:16])

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        typed = {"scope": Scope(stored["scope"]), "kind": FieldKind(stored["kind"])}
        return cls(**{**stored, **typed, "choices": tuple(stored["choices"])})

    @property
    def title(self) -> str:
        """On screen, and as a column's heading."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def range(self) -> str:
        """Empty without limits."""
        low, high = number_text(self.lowest), number_text(self.highest)
        return (
            f"{low} – {high}" if low and high else f"≥ {low}" if low else f"≤ {high}" * bool(high)
        )

    @property
    def rules(self) -> list[str]:
        """What it takes, in words."""
        flags = (
            flag for flag in ("required", "unique", "identifies", "retired") if getattr(self, flag)
        )
        takes = " / ".join(self.choices) or self.kind.label
        return [takes, *filter(None, [self.range]), *(Message(f"records.rule.{f}") for f in flags)]

    def read(self, text: str, day_first: bool | None = None) -> str:
        """The value as it is stored; empty for unknown. Raises ValueError with a message."""
        text = tidy(text)
        if chosen := next((each for each in self.choices if fold(each) == fold(text)), None):
            return chosen
        if self.kind is FieldKind.TEXT:
            if len(text) > LONGEST_VALUE:
                raise ValueError(
                    Message("records.too_long", title=self.name, longest=LONGEST_VALUE)
                )
            return text
        if is_unknown(text):
            return ""
        if self.kind is FieldKind.CHOICE:
            choices = listed(self.choices, 12)
            raise ValueError(Message("records.not_a_choice", text=text[:40], choices=choices))
        if self.kind is FieldKind.NUMBER:
            return self._read_number(text)
        day = read_date(text, day_first)
        return str(day) if self.kind is FieldKind.DATE else f"{day} {read_time(text):%H:%M}"

    def matches(self, value: str, wanted: str) -> bool:
        """No text finds unknown values. A number or a date may follow <, <=, > or >=."""
        if not (value and (wanted := tidy(wanted))):
            return value == tidy(wanted)
        if self.kind is FieldKind.TEXT:
            return fold(wanted) in fold(value)
        if self.kind is FieldKind.CHOICE:
            return fold(wanted) == fold(value)
        bound = wanted.lstrip("<>=≤≥ ")
        compare = _COMPARISONS.get(wanted.removesuffix(bound).strip(), operator.eq)
        try:
            if self.kind is FieldKind.NUMBER:
                return compare(read_number(value), read_number(bound, re.escape(fold(self.unit))))
            return compare(value[: len(bound)], bound)  # so that 2026-03 is a whole month
        except ValueError:
            return False

    def _read_number(self, text: str) -> str:
        if re.match(r"[-+]?[1-9]\d{0,2},\d{3}(?!\d)", text):
            raise ValueError(Message("records.ambiguous_number", text=text[:40]))
        number = read_number(text, re.escape(fold(self.unit)))
        if not math.isfinite(number):
            raise ValueError(Message("records.not_a_number", text=text[:40]))
        if (self.lowest is not None and number < self.lowest) or (
            self.highest is not None and number > self.highest
        ):
            raise ValueError(Message("records.outside_range", text=text[:40], range=self.range))
        return number_text(number)

    def checked(self) -> Self:
        """Tidied, and without what its kind has no use for."""
        name, is_number = tidy(self.name), self.kind is FieldKind.NUMBER
        if not fold(name) or len(name) > LONGEST_NAME:
            raise UserError(Message("records.field_name_needed", most=LONGEST_NAME))
        choices = _distinct(self.choices) if self.kind is FieldKind.CHOICE else ()
        if self.kind is FieldKind.CHOICE and len(choices) < 2:
            raise UserError(Message("records.choices_needed", name=name))
        lowest, highest = (self.lowest, self.highest) if is_number else (None, None)
        limits = [limit for limit in (lowest, highest) if limit is not None]
        if limits != sorted(filter(math.isfinite, limits)):
            raise UserError(Message("records.range_reversed", name=name))
        tidied = replace(self, name=name, choices=choices, unique=self.unique and not choices)
        return replace(tidied, unit=tidy(self.unit) * is_number, lowest=lowest, highest=highest)


def _distinct(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Each in its first spelling."""
    first: dict[str, str] = {}
    for text in filter(fold, texts):
        first.setdefault(fold(text), _short(text))
    return tuple(first.values())


def _short(text: str) -> str:
    if len(text := tidy(text)) > LONGEST_VALUE:
        raise UserError(Message("records.too_long", title=f"{text[:40]}…", longest=LONGEST_VALUE))
    return text


@dataclass(frozen=True)
class StudyDefinition:
    """The clinical study that the records belong to. All stations share it."""

    hospital: str = ""
    name: str = ""
    target: int | None = None
    """The number of patients to enrol."""
    consent_form: str = ""
    """The version in use."""
    diagnoses: tuple[str, ...] = ()
    """While there are none, any is accepted."""
    fields: tuple[Field, ...] = ()
    """Retired ones too."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        fields = tuple(map(Field.from_dict, stored.get("fields", ())))
        return cls(**{**stored, "diagnoses": tuple(stored.get("diagnoses", ())), "fields": fields})

    def to_dict(self) -> dict[str, Any]:
        """As JSON gives it back."""
        return dict(json.loads(json.dumps(asdict(self))))

    def fields_of(self, scope: Scope, retired: bool = False) -> list[Field]:
        """Those that are asked for; with `retired`, all that may hold values."""
        return [f for f in self.fields if f.scope is scope and (retired or not f.retired)]

    @property
    def research_fields(self) -> list[Field]:
        """Those that identify nobody."""
        return [field for field in self.fields if not field.identifies]

    def title_of(self, key: str) -> str:
        """Of a particular, or of the field with that id."""
        if key in PARTICULARS:
            return PARTICULARS[key].title
        return next((field.name for field in self.fields if field.id == key), key)

    def titled(self, scope: Scope, values: Mapping[str, str]) -> dict[str, str]:
        """By title, for display. A retired field is there only if it has a value."""
        fields = self.fields_of(scope, retired=True)
        return {f.title: values.get(f.id, "") for f in fields if f.id in values or not f.retired}

    def checked(self) -> Self:
        if self.target is not None and not 0 < self.target <= 10**7:
            raise UserError(Message("records.bad_target"))
        fields = tuple(field.checked() for field in self.fields)
        names = [fold(field.name) for field in fields]
        if twice := [field.name for field in fields if names.count(fold(field.name)) > 1]:
            raise UserError(Message("records.field_twice", name=twice[0]))
        texts: dict[str, Any] = {
            name: _short(getattr(self, name)) for name in ("hospital", "name", "consent_form")
        }
        return replace(self, **texts, diagnoses=_distinct(self.diagnoses), fields=fields)

    def checked_values(
        self, scope: Scope, values: Mapping[str, str], before: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """As they are stored. What is as it was `before` stays, whatever the rules are now."""
        checked = {key: value for key, value in (before or {}).items() if value}
        for field in self.fields_of(scope, retired=True):
            text = values.get(field.id, "")
            if before is not None and text == before.get(field.id, ""):
                continue
            try:
                checked[field.id] = field.read(text)
            except ValueError as error:
                problem = Message("patients.in_field", field=field.name, problem=error)
                raise BadValue(problem, field.id) from error
            if field.required and not field.retired and not checked[field.id]:
                raise BadValue(Message("records.value_needed", name=field.name), field.id)
        return {key: value for key, value in checked.items() if value}

    def diagnosis(self, text: str) -> str:
        """As the list spells it. Raises UserError for one that is not on it."""
        if not (text and self.diagnoses):
            return text
        if known := next((each for each in self.diagnoses if fold(each) == fold(text)), None):
            return known
        raise UserError(
            Message(
                "records.diagnosis_not_listed", text=text[:60], known=listed(self.diagnoses, 12)
            )
        )


def checked_note(text: str) -> str:
    if len(note := tidy(text)) > LONGEST_NOTE:
        title = Message("records.field.note")
        raise UserError(Message("records.too_long", title=title, longest=LONGEST_NOTE))
    return note


class BadValue(UserError):
    """The value of the field with the id `field_id` is refused."""

    def __init__(self, message: str, field_id: str = "") -> None:
        super().__init__(message)
        self.field_id = field_id
