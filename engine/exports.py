"""Writing files: whole or not at all, and with users' text kept as text."""

import csv
import io
import math
import os
import re
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from device.errors import UserError

_NUMBER = re.compile(r"[-+]\d+(\.\d*)?([eE][-+]?\d+)?")


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not text.startswith(("=", "+", "-", "@", "\t", "\r")) or _NUMBER.fullmatch(text):
        return text
    return "'" + text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else float(f"{value:.12g}")
    return value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """An undefined number is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def check_writable(path: Path) -> None:
    """Fail before the long work, not after it."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"{path.parent} cannot be written to. Choose another folder.")


def check_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(
            f"{folder} is not empty. Name a new folder, so that nothing is overwritten."
        )


def write_whole(path: Path, content: bytes | str) -> None:
    """A crash or a full disk leaves the old file, never half of the new one."""
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
