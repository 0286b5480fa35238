"""The one exception whose message is written for the person at the PC."""


class UserError(Exception):
    """Something the user can put right. Shown as it is, without a traceback."""


def explain(error: Exception) -> str | None:
    """The plain message for an expected error, or None for a fault in the program."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return None
