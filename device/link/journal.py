"""A test on disk while it runs, so that a crash loses nothing.

JSON lines: a header, `[time, phase, readings...]` for each frame, and a closing object.
"""

import json
import os
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from device.errors import UserError
from device.messages import Message, from_json, to_json
from device.profile import Phase, Profile
from device.recording import FrameBuffer, Origin, Recording

FORMAT = 3
SUFFIX = ".journal"
CRASHED = Message("link.crashed")
_SYNC_SECONDS = 1.0


@dataclass(frozen=True)
class Conditions:
    """None is unknown."""

    hours_fasting: float | None = None
    hours_since_cigarette: float | None = None


@dataclass(frozen=True)
class Ticket:
    """A test's patient, operator and start. Its id keeps a journal that is read twice one test."""

    patient_id: str | None = None
    test_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    started_at: str | None = field(default_factory=lambda: datetime.now(UTC).isoformat())
    study_code: str = ""
    """All that says whose test it is, if the records could not be reached."""
    operator: str = ""
    station: str = ""
    conditions: Conditions = field(default_factory=Conditions)
    control: str = ""
    """What is run instead of a patient's breath."""
    fields: dict[str, str] = field(default_factory=dict, hash=False)
    """The values of the study's own fields, by their ids."""
    note: str = ""
    sealed: str = ""
    """On disk, whatever of the above may identify the patient is in here alone, encrypted."""


class Journal:
    def __init__(self, path: Path, ticket: Ticket, profile: Profile, origin: Origin) -> None:
        self._file = path.open("x", encoding="utf-8", newline="\n")
        self._synced = 0.0
        header = {"ticket": asdict(ticket), "profile": profile.to_dict(), "origin": origin}
        try:
            self._write({"format": FORMAT, **header})
            self.flush()
        except OSError as error:
            self.close(None)
            path.unlink()
            raise UserError(Message("link.journal_unwritable", cause=error.strerror)) from error

    def _write(self, entry: object) -> None:
        self._file.write(json.dumps(entry) + "\n")

    def append(self, seconds: float, phase: Phase, values: list[float]) -> None:
        self._write([seconds, phase, *values])

    def flush(self) -> None:
        """Survives a crash of the program at once, and a power cut within a second."""
        self._file.flush()
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self, interruption: str | None) -> None:
        # On a full disk the readings are still in memory, and the caller goes on to save those.
        with suppress(OSError), self._file:
            self._write({"interruption": to_json(interruption)})
            self._synced = 0.0
            self.flush()


def read_journal(content: bytes, name: str) -> tuple[Ticket, Recording]:
    """Every whole frame in a journal. A torn or damaged line shows as a gap."""
    first, *lines = content.split(b"\n")
    try:
        header = json.loads(first)
        if header["format"] > FORMAT:
            raise UserError(Message("link.journal_newer", name=name))
        ticket = header["ticket"]
        ticket = Ticket(**ticket | {"conditions": Conditions(**ticket.get("conditions", {}))})
        frames = FrameBuffer(Profile.from_dict(header["profile"]), Origin(header["origin"]))
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(Message("link.journal_damaged", name=name)) from error
    interruption: str | None = CRASHED
    for line in lines:
        with suppress(ValueError, KeyError, TypeError, IndexError):
            entry = json.loads(line)
            if isinstance(entry, dict):
                interruption = from_json(entry["interruption"])
            else:
                frames.append(entry[0], Phase(entry[1]), entry[2:])
    return ticket, frames.recording(interruption)
