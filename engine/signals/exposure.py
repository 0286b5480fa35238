"""Tests whether a breath reached the sensors, and at the right time."""

import numpy as np

from device.profile import Phase
from device.recording import Recording
from engine.signals.grid import clean_air
from engine.signals.response import block_means, noise, response, swing

_FEWEST_ROWS = 10
_NOISES = 6
_SHARE_OF_LEVEL = 0.005
_FEW_ROWS, _SHARE_WITH_FEW_ROWS = 30, 0.02
_ONSET_SHARE = 0.1
_LATEST_ONSET = 0.15
_MOST_BASELINE_SWING = 0.2


def _without_drift(recording: Recording, columns: list[int]) -> np.ndarray:
    """Drift runs straight through all phases, and a breath does not."""
    means = block_means(recording.values[:, columns], 30)
    time = np.linspace(-1, 1, len(means))[:, None]
    centred = np.nan_to_num(means - block_means(means, 1))
    return centred - time * (time * centred).sum(0) / (time**2).sum()


def responding(recording: Recording, columns: list[int]) -> list[int]:
    """Those of these sensors that answered the sample."""
    if _has_baseline(recording):
        values, moved = recording.values[:, columns], np.ptp(_without_drift(recording, columns), 0)
    else:
        values = recording.values[recording.rows(Phase.SAMPLE), columns]
        moved = swing(values, 10)
    level = np.abs(clean_air(recording)[columns])
    # Among a few rows the response itself would pass for noise.
    least = _SHARE_WITH_FEW_ROWS * level
    if len(values) >= _FEW_ROWS:
        least = np.maximum(_NOISES * noise(values), _SHARE_OF_LEVEL * level)
    return [column for column, answered in zip(columns, moved > least, strict=True) if answered]


def _has_baseline(recording: Recording) -> bool:
    return recording.rows(Phase.BASELINE).stop > 0


def late_onset(recording: Recording, columns: list[int]) -> float | None:
    """The seconds until the first of these sensors answered, if that was too long."""
    if not _has_baseline(recording):
        return None
    means = block_means(recording.values[recording.rows(Phase.SAMPLE), columns], 50)
    # From the sample's own start, so that drift during the baseline is no onset.
    begun = np.abs(means - means[0]) >= _ONSET_SHARE * np.abs(response(recording)[columns])
    share = np.where(begun.any(0), begun.argmax(0), 0) / len(means)
    onset = float(np.quantile(share, 0.25, method="lower"))
    return onset * recording.duration(Phase.SAMPLE) if onset > _LATEST_ONSET else None


def is_baseline_unsteady(recording: Recording, columns: list[int]) -> bool:
    """As when the breath came early, or the last one had not left."""
    baseline = recording.values[recording.rows(Phase.BASELINE), columns]
    later = baseline[len(baseline) // 2 :]
    if len(later) < _FEWEST_ROWS:
        return False
    limit = np.maximum(
        _MOST_BASELINE_SWING * np.abs(response(recording)[columns]), _NOISES * noise(later)
    )
    return bool(np.mean(swing(later, 10) > limit) > 0.5)
