"""A model's applicability domain: the samples that are like enough to its training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.pipeline import Pipeline

from device.messages import Message
from engine.estimators.preprocessing.spectra import SpectrumCleaner, SpectrumReducer
from engine.models.novelty import NoveltyDetector
from engine.models.response_range import ResponseRange, mean_changes

_MOST_MISSING = 0.1
_SCALE_SLACK, _INTENSITY_SLACK = 5, 1.3
_FEWEST_IN_A_BATCH, _FEWEST_LEFT = 20, 5
SHIFTED = Message("models.shifted")


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return np.array([np.nansum(np.abs(sample), dtype=float) / sample.size for sample in values])


def _cleaning(pipeline: Pipeline) -> SpectrumCleaner | None:
    """Only spectra have that step."""
    return next((step for _, step in pipeline.steps if isinstance(step, SpectrumCleaner)), None)


def _features(values: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """A table's rows, spectra after their preprocessing, or the responses in recordings."""
    if values.ndim == 3:
        return mean_changes(values).reshape(len(values), -1)
    for _, step in pipeline.steps if _cleaning(pipeline) else ():
        values = step.transform(values)
        if isinstance(step, SpectrumReducer):
            break
    return values


@dataclass(frozen=True, eq=False)
class ApplicabilityDomain:
    magnitudes: tuple[float, float]
    """The least and the greatest mean absolute value of a training sample."""
    response_range: ResponseRange | None
    novelty: NoveltyDetector | None
    """A model of format 1 or 2 has none."""

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        pipeline: Pipeline,
        in_use: np.ndarray | None = None,
    ) -> Self:
        sizes = _magnitudes(values)
        return cls(
            (float(sizes.min()), float(sizes.max())),
            ResponseRange.of(values) if values.ndim == 3 else None,
            NoveltyDetector().fit(_features(values, pipeline), y, groups, in_use),
        )

    def refusals(
        self, values: np.ndarray, pipeline: Pipeline, columns: tuple[str, ...]
    ) -> list[str | None]:
        """Why each sample may not be scored. Many samples are also judged as one batch."""
        cleaning, features = _cleaning(pipeline), _features(values, pipeline)
        novel = np.zeros(len(values), bool)
        if self.novelty and values.ndim == 2:
            novel = self.novelty.is_novel(features)
        found = [
            _emptiness(sample, bool(cleaning))
            or self._off_scale(size, cleaning)
            or (self.response_range.refusal(sample, columns) if self.response_range else None)
            or (Message("models.novel") if is_novel else None)
            for sample, size, is_novel in zip(values, _magnitudes(values), novel, strict=True)
        ]
        left = np.array([refusal is None for refusal in found])
        is_batch = len(values) >= _FEWEST_IN_A_BATCH and left.sum() >= _FEWEST_LEFT
        if self.novelty and is_batch and self.novelty.shift(features[left]) > 1:
            return [refusal or SHIFTED for refusal in found]
        return found

    def _off_scale(self, size: float, cleaning: SpectrumCleaner | None) -> str | None:
        # Without normalisation, a spectrum's overall intensity passes for a sign of disease.
        slack = _INTENSITY_SLACK if cleaning and self.novelty else _SCALE_SLACK
        least, greatest = self.magnitudes
        if (cleaning and cleaning.normalise) or least / slack <= size <= greatest * slack:
            return None
        return Message("models.off_scale", size=size, least=least, greatest=greatest)


def _emptiness(sample: np.ndarray, is_spectrum: bool) -> str | None:
    if np.isnan(sample).mean() > _MOST_MISSING:
        return Message("models.too_empty", share=_MOST_MISSING)
    if is_spectrum and np.nanmin(sample) == np.nanmax(sample):
        return Message("models.flat_spectrum")
    return None
