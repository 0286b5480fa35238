"""Tests in the journal folder that are not in the records yet."""

from dataclasses import dataclass
from pathlib import Path

from device.link import journal
from device.link.journal import Ticket, read_journal
from device.recording import Recording
from engine.base.home import Home


@dataclass(frozen=True, eq=False)
class UnfiledTest:
    path: Path
    ticket: Ticket
    recording: Recording
    is_fresh: bool = False
    """It has only just ended."""

    @classmethod
    def read(cls, path: Path) -> UnfiledTest:
        return cls(path, *read_journal(path.read_bytes(), str(path)))


def journal_path(home: Home, ticket: Ticket) -> Path:
    return home.folder("journal") / f"{ticket.test_id}{journal.SUFFIX}"


def journal_paths(home: Home) -> list[Path]:
    return sorted(home.folder("journal").glob(f"*{journal.SUFFIX}"))
