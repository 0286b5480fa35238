"""The limits on the size of a file, and of a folder or archive."""

from pathlib import Path

from device.errors import UserError
from device.messages import Message

MAX_FILE_BYTES = 512 * 2**20
MAX_TOTAL_BYTES = 8 * 2**30
MAX_FILES = 50_000


def check_size(name: str, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise UserError(Message("files.too_large", file=name, megabytes=limit // 2**20))


def check_totals(path: Path, files: int, size: int) -> None:
    if files > MAX_FILES:
        raise UserError(Message("files.too_many_files", path=path, most=MAX_FILES))
    check_size(str(path), size, MAX_TOTAL_BYTES)
