"""The choices that make a study, besides its data."""

from dataclasses import dataclass, field
from typing import Any, Self

from device.errors import UserError
from engine.studies.names import SPECTRA_TITLES
from engine.studies.settings import MAX_BUDGET, Settings
from engine.studies.splits import Scheme, Validation


@dataclass(frozen=True)
class Design:
    methods: tuple[str, ...]
    validation: Validation = field(default_factory=Validation)
    settings: Settings = field(default_factory=dict)
    seed: int = 0
    budget: int = 1
    """Candidate settings to try inside each split; 1 is no search."""

    def __post_init__(self) -> None:
        if not 1 <= self.budget <= MAX_BUDGET:
            raise UserError(f"A search tries 1 to {MAX_BUDGET:,} settings.")

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        validation = stored["validation"] | {"scheme": Scheme(stored["validation"]["scheme"])}
        converted: dict[str, Any] = {
            "methods": tuple(stored["methods"]),
            "validation": Validation(**validation),
        }
        return cls(**(stored | converted))


def usual_validation(methods: tuple[str, ...]) -> Validation:
    """That of the paper which the methods come from."""
    spectra = set(methods) - {"auto"} <= {*SPECTRA_TITLES, "panel"} and methods != ("auto",)
    return Validation(Scheme.FOLDS, 3) if spectra else Validation()
