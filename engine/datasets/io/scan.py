"""A spectrum with the polarity of its ions, which instruments' own formats state."""

from dataclasses import dataclass
from enum import StrEnum, auto

from engine.signals.mz_axis import Spectrum


class Polarity(StrEnum):
    POSITIVE = auto()
    NEGATIVE = auto()


@dataclass(frozen=True, eq=False)
class Scan(Spectrum):
    """A spectrum with its polarity. As a reader yields it, its points are in the file's order."""

    polarity: Polarity | None = None
