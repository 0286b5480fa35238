"""Exceptions whose messages are written for the person at the PC."""

import errno
from collections.abc import Sequence


class UserError(Exception):
    """Something the user can put right. Shown as it is, without a traceback."""


class Question(UserError):
    """The data are ambiguous. The window asks `question`; the command line names the option."""

    def __init__(self, question: str, option: str, columns: Sequence[str] = ()) -> None:
        super().__init__(f"{question} Answer with {option}.")
        self.question = question
        self.option, self.columns = option, columns

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.question, self.option, self.columns)


def disk_full(place: object) -> str:
    return f"The disk{f' of {place}' * bool(place)} is full. Make room on it, and try again."


def explain(error: Exception) -> str | None:
    """The plain message for an expected error, or None for a fault in the program."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return disk_full(error.filename)
    if isinstance(error, OSError):
        # On Windows, a file that Excel has open can be neither written nor replaced.
        held = isinstance(error, PermissionError) and error.filename
        advice = " If another program has it open, close it there." * bool(held)
        cause = f"{error.strerror}." if error.strerror else str(error)
        return f"{error.filename}: {cause}{advice}" if error.filename else cause
    return None
