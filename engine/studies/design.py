"""The choices that make a study, besides its data."""

from dataclasses import dataclass, field
from typing import Any, Self

from device.errors import UserError
from device.messages import Message
from engine.datasets.dataset import Dataset, Kind
from engine.methods.registry import parts
from engine.methods.settings import Settings
from engine.signals.mz_axis import MATRIX_REGION_END, has_matrix_region, used_range
from engine.studies.splits import Scheme, Validation

MAX_BUDGET, INNER_FOLDS = 1000, 3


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
            raise UserError(Message("design.bad_budget", most=MAX_BUDGET))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        validation = stored["validation"] | {"scheme": Scheme(stored["validation"]["scheme"])}
        converted: dict[str, Any] = {
            "methods": tuple(stored["methods"]),
            "validation": Validation(**validation),
        }
        return cls(**(stored | converted))


def k_fold(count: int, settings: Settings) -> Validation:
    """Shuffled K-fold, so that the files' order does not decide the figure. Levner's was not."""
    published = settings.get("recipe") == "published"
    return Validation(Scheme.FOLDS if published else Scheme.SHUFFLED_FOLDS, count)


def usual_validation(methods: tuple[str, ...], settings: Settings) -> Validation:
    """Levner's three folds for methods of one name, and otherwise the random splits of Lu et al."""
    spectra = not any(parts(method)[1] for method in methods) and methods != ("auto",)
    return k_fold(3, settings) if spectra else Validation()


def with_usual_preprocessing(dataset: Dataset, settings: Settings) -> Settings:
    """Profile spectra lose their matrix region and are normalised, unless the settings say else."""
    if dataset.kind is not Kind.SPECTRA or dataset.peak_lists:
        return settings
    if settings.get("recipe") == "published":
        return settings
    usual: Settings = {"normalise": "tic"}
    if has_matrix_region(dataset.axis) and used_range(settings)[1] > 2 * MATRIX_REGION_END:
        usual["mz_min"] = float(MATRIX_REGION_END)
    return usual | settings
