"""An import's planned changes to the records, with notes for the person who confirms it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from device.link.journal import Ticket
from device.messages import Message, listed
from device.recording import Recording
from engine.records.patient import Patient


class PlannedTest(NamedTuple):
    ticket: Ticket
    recording: Recording
    age: float | None


@dataclass
class Plan:
    new: list[Patient] = field(default_factory=list)
    edits: list[tuple[Patient, Patient]] = field(default_factory=list)
    tests: list[PlannedTest] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    encoding: str | None = None
    column_choices: dict[str, str] = field(default_factory=dict)
    """For `Preferences.list_columns`."""

    @property
    def is_empty(self) -> bool:
        return not (self.new or self.edits or self.tests)

    def describe(self) -> str:
        counts = [
            Message("lab.import.new_patients", count=len(self.new)),
            Message("lab.import.known_patients", count=len(self.edits)),
            Message("lab.import.recordings", count=len(self.tests)),
        ]
        present = compress(counts, [self.new, self.edits, self.tests])
        return listed(present) or Message("lab.import.nothing_new")

    def note(self, kind: str, names: Sequence[str]) -> None:
        """Adds the note of that kind in the catalogue, if there is anything to name."""
        if names:
            self.notes.append(Message(f"lab.import_note.{kind}", names=listed(names, 12)))
