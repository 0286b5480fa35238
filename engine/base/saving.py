"""Writes files whole or not at all, and with users' text kept as text."""

import csv
import io
import math
import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from device.errors import UserError
from device.messages import Message

_NUMBER = re.compile(r"[-+]\d+(\.\d*)?([eE][-+]?\d+)?")


def spreadsheet_text(text: str) -> str:
    """Escapes text with an apostrophe where a spreadsheet would run it as a formula."""
    if not text.startswith(("=", "+", "-", "@", "\t", "\r")) or _NUMBER.fullmatch(text):
        return text
    return "'" + text


def from_spreadsheet_text(text: str) -> str:
    """Undoes `spreadsheet_text`."""
    return text[1:] if text[:1] == "'" and spreadsheet_text(text[1:]) == text else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else float(f"{value:.12g}")
    return value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Rows as CSV, with text escaped and NaN as an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def check_writable(path: Path) -> None:
    """Refuses a path that cannot be written, before the long work and not after it."""
    if path.is_dir():
        raise UserError(Message("base.is_a_folder", path=path))
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise UserError(Message("base.not_writable", folder=path.parent))


def check_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(Message("base.folder_not_empty", folder=folder))


def make_folder(path: Path, mode: int = 0o700) -> None:
    """Makes a private folder. On Windows it inherits its access, so as not to shut out the lab."""
    path.mkdir(0o777 if sys.platform == "win32" else mode, exist_ok=True)


@contextmanager
def replacing(path: Path, mode: int = 0o666, name: str = "") -> Iterator[Path]:
    """An empty file to fill. A crash or a full disk leaves the old one, never half of the new."""
    partial = path.with_name(f".{name or uuid.uuid4().hex[:12]}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode & 0o666)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes its renames outlast a power cut. Windows has no such call, and keeps their order."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_csv(path: Path, text: str) -> None:
    """Writes CSV text, with the byte order mark that Excel needs for anything but ASCII."""
    write_whole(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))
