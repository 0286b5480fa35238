"""The state of the lab at one moment, and what is new in it. It loads no database library."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from device.messages import Message, listed, sentences
from engine.lab.bench_state import Outcome
from engine.lab.unfiled_tests import UnfiledTest
from engine.records.definition import StudyDefinition
from engine.records.entries import FiledTest, Role, Todo


@dataclass
class Status:
    outage: str = ""
    """Why the records cannot be used."""
    problems: list[str] = field(default_factory=list)
    filed: list[FiledTest] = field(default_factory=list)
    """From the journal, just now."""
    interrupted: Outcome | None = None
    """The last of those that a crash cut off."""
    unmatched: list[UnfiledTest] = field(default_factory=list)
    """Tests that wait for a person to say whose they are."""
    todos: list[Todo] = field(default_factory=list)
    blinded: bool = False
    definition: StudyDefinition = field(default_factory=StudyDefinition)
    changed_at: datetime | None = None

    def following(self, before: Status) -> Status:
        """While the records are away, what was last known of them stands."""
        if not self.outage:
            return self
        fresh = ("outage", "filed", "interrupted", "definition")
        return replace(before, **{name: getattr(self, name) for name in fresh})

    def has_changed_since(self, before: Status) -> bool:
        """Whether the records have changed, gone away or come back."""
        return bool(self.outage) != bool(before.outage) or self.changed_at != before.changed_at

    def news_since(self, before: Status, may: Callable[[Role], bool]) -> str:
        """Nothing is told twice, and a task only to someone who `may` do it."""
        news = [problem for problem in self.problems if problem not in before.problems]
        if codes := [test.patient.study_code for test in self.filed]:
            news.append(Message("lab.news.filed", count=len(codes), codes=listed(codes)))
        if len(self.unmatched) > len(before.unmatched) and may(Role.OPERATOR):
            news.append(Message("lab.news.unmatched"))
        if len(self.todos) > len(before.todos) and may(Role.ADMINISTRATOR):
            news.append(Message("lab.news.todos", count=len(self.todos)))
        return sentences(*news)
