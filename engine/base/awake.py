"""Keeps the PC from sleeping while an instrument is connected, or a study runs."""

from contextlib import AbstractContextManager

from wakepy import keep


def awake() -> AbstractContextManager[object]:
    """Keeps the PC awake within the block, where the system offers a way."""
    return keep.running(on_fail="pass")
