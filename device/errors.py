"""Exceptions whose messages are written for the person at the PC."""

import errno
from collections.abc import Sequence

from device.messages import Message


class UserError(Exception):
    """Something the user can put right. Shown as it is, without a traceback."""


class Question(UserError):
    """The data are ambiguous. The window asks `question`; the command line names the option."""

    def __init__(self, question: str, option: str, columns: Sequence[str] = ()) -> None:
        super().__init__(Message("errors.question", question=question, option=option))
        self.question = question
        self.option, self.columns = option, columns

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.question, self.option, self.columns)


def disk_full(place: object) -> str:
    if place:
        return Message("errors.disk_of_full", place=place)
    return Message("errors.disk_full")


def explain(error: Exception) -> str | None:
    """The plain message for an expected error, or None for a fault in the program."""
    if not isinstance(error, OSError):
        return str(error) if isinstance(error, UserError) else None
    path, cause = error.filename, error.strerror
    if error.errno == errno.ENOSPC:
        return disk_full(path)
    if not path:
        return Message("errors.system", cause=cause) if cause else str(error)
    if isinstance(error, PermissionError):  # on Windows, also for a file that Excel has open
        return Message("errors.file_held", path=path, cause=cause)
    return Message("errors.file", path=path, cause=cause)
