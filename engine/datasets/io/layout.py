"""The ways in which a file can be arranged."""

from enum import StrEnum


class Layout(StrEnum):
    USUAL = "usual"
    """A row per time step or sample."""
    TRANSPOSED = "transposed"
    """A row per sensor or feature."""
    SIDE_BY_SIDE = "side-by-side"
    """Several recordings in one file, each in a block of columns."""
