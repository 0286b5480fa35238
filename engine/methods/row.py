"""The types that the table of methods is written in. Importing them loads no estimator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, NamedTuple

from device.messages import Message
from engine.datasets.dataset import Kind
from engine.methods.settings import Setting, Value


@dataclass(frozen=True)
class Step:
    """An estimator in a pipeline."""

    storage_name: str
    """Model files and seeds depend on it, so it never changes."""
    path: str
    """`module:Class`, within `engine.estimators`."""
    gives_features: bool = True
    """False if its output is already a part of the classifier's work, as votes are."""

    @property
    def estimator(self) -> Any:
        return resolve_name(f"engine.estimators.{self.path}")


class When(NamedTuple):
    """The choice of a sentence, by whether a setting or a fact of the study is given."""

    fact: str
    then: str
    otherwise: str = ""


@dataclass(frozen=True, eq=False)
class Row:
    """A method, or a part of one. Its title is the catalogue's `methods.title.NAME`."""

    name: str
    steps: tuple[Step, ...] | Mapping[Kind, tuple[Step, ...]]
    settings: tuple[Setting, ...] = ()
    sentences: tuple[str | When, ...] = ("{name}",)
    """For the methods section: entries of `methods.sentence`, which may quote the settings."""
    reference: str = ""
    family: str = ""
    """The name under which a paper's methods are run together."""
    preprocessing: Mapping[Kind, tuple[Row, ...]] = field(default_factory=dict)
    """Of a row that begins a method: what goes before it, for each kind of data that it takes."""
    parameters: Mapping[str, Value] = field(default_factory=dict)
    """Of a row that begins a method: what its later steps take in place of their defaults."""
    calibrated: bool = False
    """Its score is a probability."""
    supervised: bool = False
    """Its features have seen the labels, so no classifier after it can calibrate itself."""
    binary: bool = False
    alone: bool = False
    """A classifier that also goes by its own name, on raw features."""
    swept: Setting | None = None
    """The setting whose effect a study plots over its grid."""

    @property
    def title(self) -> str:
        return Message(f"methods.title.{self.name}")

    def steps_for(self, kind: Kind) -> tuple[Step, ...]:
        return self.steps if isinstance(self.steps, tuple) else self.steps[kind]

    def describe(self, facts: Mapping[str, object]) -> Iterator[str]:
        for sentence in self.sentences:
            if isinstance(sentence, When):
                given = facts.get(sentence.fact)
                absent = given is None or given is False
                sentence = sentence.otherwise if absent else sentence.then
            if code := sentence.format(name=self.name, **facts):
                yield Message(f"methods.sentence.{code}", reference=self.reference, **facts)


@dataclass(frozen=True, eq=False)
class Method:
    """A row of features with one of a classifier, or a row that is a whole method."""

    name: str
    rows: tuple[Row, ...]

    @property
    def title(self) -> str:
        first, last = self.rows[0], self.rows[-1]
        if self.name == last.name:
            return last.title
        return Message("methods.pair", features=first.title, classifier=last.title)

    @property
    def family(self) -> str:
        return self.rows[0].family if self.rows[0].family == self.rows[-1].family else ""

    @property
    def kinds(self) -> list[Kind]:
        return list(self.rows[0].preprocessing)

    def rows_for(self, kind: Kind) -> tuple[Row, ...]:
        return (*self.rows[0].preprocessing[kind], *self.rows)

    def steps_for(self, kind: Kind) -> list[Step]:
        return [step for row in self.rows_for(kind) for step in row.steps_for(kind)]
