"""Tests in the journal folder that are not in the records yet."""

from dataclasses import dataclass
from pathlib import Path

from device import journal
from device.journal import Ticket, read_journal
from device.recording import Recording
from engine.home import Home


@dataclass(frozen=True, eq=False)
class Waiting:
    path: Path
    ticket: Ticket
    recording: Recording
    is_fresh: bool = False
    """It has only just ended."""

    @classmethod
    def read(cls, path: Path) -> Waiting:
        return cls(path, *read_journal(path.read_bytes(), str(path)))


def journal_path(home: Home, ticket: Ticket) -> Path:
    return home.folder("journal") / f"{ticket.test_id}{journal.SUFFIX}"


def journal_paths(home: Home) -> list[Path]:
    return sorted(home.folder("journal").glob(f"*{journal.SUFFIX}"))
