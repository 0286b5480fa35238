"""A model's applicability domain: the samples that are like enough to its training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.pipeline import Pipeline

from engine.estimators.preprocessing.spectra import Cleaning, Reduction
from engine.models.novelty import Novelty
from engine.models.response_range import Familiar, mean_changes

_MOST_MISSING = 0.1
_SCALE_SLACK, _INTENSITY_SLACK = 5, 1.3
_FEWEST_IN_A_BATCH, _FEWEST_LEFT = 20, 5
SHIFTED = (
    "Taken together, these samples lie apart from all that the model was trained on, as after "
    "drift or on another instrument."
)


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return np.array([np.nansum(np.abs(sample), dtype=float) / sample.size for sample in values])


def _cleaning(pipeline: Pipeline) -> Cleaning | None:
    """Only spectra have that step."""
    return next((step for _, step in pipeline.steps if isinstance(step, Cleaning)), None)


def _traits(values: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """A table's rows, spectra after their preprocessing, or the responses in recordings."""
    if values.ndim == 3:
        return mean_changes(values).reshape(len(values), -1)
    for _, step in pipeline.steps if _cleaning(pipeline) else ():
        values = step.transform(values)
        if isinstance(step, Reduction):
            break
    return values


@dataclass(frozen=True, eq=False)
class Domain:
    magnitudes: tuple[float, float]
    """The least and the greatest mean absolute value of a training sample."""
    familiar: Familiar | None
    novelty: Novelty | None
    """A model of format 1 or 2 has none."""

    @classmethod
    def of(cls, values: np.ndarray, y: np.ndarray, groups: np.ndarray, pipeline: Pipeline) -> Self:
        sizes = _magnitudes(values)
        return cls(
            (float(sizes.min()), float(sizes.max())),
            Familiar.of(values) if values.ndim == 3 else None,
            Novelty().fit(_traits(values, pipeline), y, groups),
        )

    def objections(
        self, values: np.ndarray, pipeline: Pipeline, columns: tuple[str, ...]
    ) -> list[str | None]:
        """Why each sample may not be scored. Many samples are also judged as one batch."""
        cleaning, traits = _cleaning(pipeline), _traits(values, pipeline)
        novel = np.zeros(len(values), bool)
        if self.novelty and values.ndim == 2:
            novel = self.novelty.is_novel(traits)
        found = [
            _emptiness(sample, bool(cleaning))
            or self._off_scale(size, cleaning)
            or (self.familiar.objection(sample, columns) if self.familiar else None)
            or ("It is unlike anything that the model was trained on." if is_novel else None)
            for sample, size, is_novel in zip(values, _magnitudes(values), novel, strict=True)
        ]
        left = np.array([objection is None for objection in found])
        is_batch = len(values) >= _FEWEST_IN_A_BATCH and left.sum() >= _FEWEST_LEFT
        if self.novelty and is_batch and self.novelty.shift(traits[left]) > 1:
            return [objection or SHIFTED for objection in found]
        return found

    def _off_scale(self, size: float, cleaning: Cleaning | None) -> str | None:
        # Without normalisation, a spectrum's overall intensity passes for a sign of disease.
        slack = _INTENSITY_SLACK if cleaning and self.novelty else _SCALE_SLACK
        least, greatest = self.magnitudes
        if (cleaning and cleaning.normalise) or least / slack <= size <= greatest * slack:
            return None
        return (
            f"Its values are around {size:.3g}, and the model's were {least:.3g} to "
            f"{greatest:.3g}. Are they in other units, or from another instrument?"
        )


def _emptiness(sample: np.ndarray, is_spectrum: bool) -> str | None:
    if np.isnan(sample).mean() > _MOST_MISSING:
        return f"More than {_MOST_MISSING:.0%} of its features are empty."
    if is_spectrum and np.nanmin(sample) == np.nanmax(sample):
        return "The spectrum is flat at the model's m/z values."
    return None
