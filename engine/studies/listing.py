"""Lists the studies in a folder, without opening their data."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePath

from device.messages import Message
from engine.datasets.io.files import STUDY_FILE

FROM_RECORDS = "Cohort from the records"
"""Stored as the source of a study, in place of a path."""


def source_title(source: str) -> str:
    return Message("studies.from_records") if source == FROM_RECORDS else PurePath(source).name


@dataclass(frozen=True)
class StudyEntry:
    folder: Path
    source: str
    created_at: datetime
    methods: int
    splits_done: int
    split_count: int


def _entry(path: Path) -> StudyEntry:
    folder = path.parent
    done = len(list(folder.glob("splits/[0-9]*.safetensors")))
    try:
        stored = json.loads(path.read_bytes())
        created, methods = datetime.fromisoformat(stored["created_at"]), stored["design"]["methods"]
        return StudyEntry(
            folder, stored["source"], created, len(methods), done, stored["split_count"]
        )
    except ValueError, KeyError, TypeError:  # still listed: opening it does not need this file
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return StudyEntry(folder, folder.name, changed, 0, done, done)


def list_studies(parent: Path) -> list[StudyEntry]:
    """Newest first."""
    entries = map(_entry, parent.glob(f"*/{STUDY_FILE}"))
    return sorted(entries, key=lambda entry: entry.created_at, reverse=True)
