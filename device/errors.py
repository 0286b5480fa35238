"""Exceptions whose messages are written for the person at the PC."""

from collections.abc import Sequence


class UserError(Exception):
    """Something the user can put right. Shown as it is, without a traceback."""


class Question(UserError):
    """The data are ambiguous. The window asks `question`; the command line names the option."""

    def __init__(self, question: str, option: str, columns: Sequence[str] = ()) -> None:
        super().__init__(f"{question} Answer with {option}.")
        self.question = question
        self.columns = columns


def explain(error: Exception) -> str | None:
    """The plain message for an expected error, or None for a fault in the program."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return None
