"""Keeping the PC from sleeping while an instrument is connected, or a study runs."""

from contextlib import AbstractContextManager

from wakepy import keep


def awake() -> AbstractContextManager[object]:
    """A system that offers no way to, such as a server, does not sleep either."""
    return keep.running(on_fail="pass")
