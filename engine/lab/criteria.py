"""A cohort's further criteria: conditions on any particular, or any field of the study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from device.errors import UserError
from device.messages import Message
from engine.base.text import fold, natural_order, unify
from engine.records.definition import Field, FieldKind, Scope, StudyDefinition
from engine.records.entries import FiledTest
from engine.records.patient import OF_A_WITHDRAWAL, PARTICULARS, Particular, as_text, in_words

_MOST_CHOICES = 50
_KINDS: dict[FieldKind, type] = {
    FieldKind.NUMBER: float,
    FieldKind.DATE: date,
    FieldKind.DATE_AND_TIME: date,
}
_FREE_TEXT = ("study_code", "name", "comorbidities", "notes", "note")


@dataclass(frozen=True)
class Attribute:
    """Something that is known of a test or of its patient."""

    key: str
    title: str = field(compare=False)
    kind: type = field(compare=False)
    of: Callable[[FiledTest], Any] = field(compare=False)

    @property
    def is_ordered(self) -> bool:
        return self.kind in (float, date)

    def choices(self, tests: Sequence[FiledTest]) -> dict[str, str]:
        """The values that occur, as stored, by their titles. None of a range or of free text."""
        if self.is_ordered or self.key in _FREE_TEXT:
            return {}
        values = [value for test in tests if (value := self.of(test))]
        found = dict(zip(unify(list(map(in_words, values))), map(as_text, values), strict=True))
        choices = {title: found[title] for title in sorted(found, key=natural_order)}
        unknown = {Message("lab.criteria.unknown"): ""}
        return choices | unknown if len(choices) <= _MOST_CHOICES else {}

    def between(self, low: str, high: str) -> Criterion:
        """From the ends as they were typed."""
        try:
            ends = [Particular(self.title, self.kind).read(end.strip()) for end in (low, high)]
        except ValueError as error:
            raise UserError(error.args[0]) from error
        if None not in ends and ends[0] > ends[1]:
            raise UserError(Message("lab.criteria.empty_range", title=self.title))
        return Criterion(self, low=ends[0], high=ends[1])


@dataclass(frozen=True)
class Criterion:
    """Each part that is given must hold. An unknown value lies in no range."""

    attribute: Attribute
    among: tuple[str, ...] = ()
    contains: str = ""
    low: Any = None
    high: Any = None
    """Both ends count."""

    def holds(self, test: FiledTest) -> bool:
        value = self.attribute.of(test)
        if self.low is not None and (value is None or value < self.low):
            return False
        if self.high is not None and (value is None or value > self.high):
            return False
        text = fold(as_text(value))
        return fold(self.contains) in text and (not self.among or text in map(fold, self.among))


def _particular(name: str) -> Callable[[FiledTest], Any]:
    return lambda test: getattr(test.patient, name)


def _of_study(defined: Field) -> Attribute:
    """A date with a time is filtered by its day."""
    kind = _KINDS.get(defined.kind, str)

    def value(test: FiledTest) -> Any:
        text = (test if defined.scope is Scope.TEST else test.patient).fields.get(defined.id, "")
        try:
            return date.fromisoformat(text[:10]) if kind is date else kind(text)
        except ValueError:  # unknown, or entered while the field was of another kind
            return None

    return Attribute(defined.id, defined.title, kind, value)


def attributes(definition: StudyDefinition) -> list[Attribute]:
    """All that a criterion can be about. Consent and the diagnosis are the cohort's own."""
    return [
        *map(_of_study, definition.fields),
        Attribute("age", Message("lab.criteria.age"), float, lambda t: t.age),
        *(
            Attribute(name, particular.title, particular.kind, _particular(name))
            for name, particular in PARTICULARS.items()
            if name not in ("consent", "diagnosis", "age", *OF_A_WITHDRAWAL)
        ),
        Attribute("note", Message("lab.criteria.note"), str, lambda t: t.note),
        Attribute("operator", Message("records.field.operator"), str, lambda t: t.operator),
        Attribute(
            "fasting", Message("lab.criteria.fasting"), float, lambda t: t.conditions.hours_fasting
        ),
        Attribute(
            "cigarette",
            Message("lab.criteria.cigarette"),
            float,
            lambda t: t.conditions.hours_since_cigarette,
        ),
    ]
