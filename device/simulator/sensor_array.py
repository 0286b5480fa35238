"""A made-up but plausible 13-sensor array, and the breaths that it smells.

Nothing here is fitted to measurements, so accuracy on its output is no evidence.
"""

import numpy as np

from device.profile import Phase, load_profile
from device.recording import TIME_DECIMALS, Origin, Recording

_COMPOUNDS = 8
_METAL_OXIDE = slice(0, 9)
_GAS = slice(0, 11)
_TEMPERATURE, _HUMIDITY = 11, 12
_DECIMALS = 4

# One fixed instrument: each gas sensor answers every compound, and humidity too.
_build = np.random.default_rng(2019)
_SENSITIVITY = _build.dirichlet(np.full(_COMPOUNDS, 0.45), size=11)
_SPAN = np.r_[_build.uniform(0.7, 1.9, 9), 0.45, 0.3]
_HUMIDITY_SLOPE = np.r_[_build.uniform(0.002, 0.006, 9), 0.0004, 0.0002]
_CLEAN_AIR = np.r_[np.linspace(1.9, 0.35, 9), 0.08, 0.01, 24.0, 42.0]
_RISE_SECONDS = np.r_[_build.uniform(4, 14, 9), 16, 11, 35, 8]
_NOISE = np.r_[np.full(9, 0.004), 0.003, 0.003, 0.02, 0.12]
_DRIFT_PER_SECOND = np.r_[np.full(9, 6e-5), 1e-5, 1e-5, 4e-4, 1e-3]
_DISEASE_SHIFT = np.array([0.75, 0.0, -0.45, 0.6, 0.0, 0.0, 0.45, -0.3])
"""In log concentration, against a spread between people of `_PERSON_SPREAD`."""
_PERSON_SPREAD = 0.35
_SLOW_SHARE, _SLOW_FACTOR, _RECOVERY_FACTOR = 0.25, 4.0, 1.15


class SensorArray:
    """Each response is the sum of a fast and a slow first-order lag."""

    profile = load_profile()
    origin = Origin.SIMULATED

    def __init__(
        self, rng: np.random.Generator, effect: float = 1.0, rate_hz: float = profile.rate_hz
    ) -> None:
        self._rng, self._rate_hz = rng, rate_hz
        self._effect = effect
        self._level = _CLEAN_AIR * rng.normal(1, 0.03, 13)
        self._level[_HUMIDITY] += rng.normal(0, 5)
        self._gain = rng.normal(1, 0.04, 11)
        self._drift = rng.normal(0, _DRIFT_PER_SECOND)
        self._lags = np.zeros((2, 13))
        self._target = np.zeros(13)
        self._seconds = 0.0

    def inhale(self, diseased: bool) -> None:
        rng = self._rng
        shift = _DISEASE_SHIFT * self._effect * (diseased - 0.5)
        dilution = rng.normal(0, 0.15)
        concentration = np.exp(rng.normal(shift + dilution, _PERSON_SPREAD))
        exposure = _SENSITIVITY @ concentration
        exposure[_METAL_OXIDE] = 1.7 * (1 - 1 / (1 + exposure[_METAL_OXIDE] ** 0.8))
        moisture = rng.uniform(74, 88) - self._level[_HUMIDITY]
        self._target[_GAS] = self._gain * _SPAN * exposure + _HUMIDITY_SLOPE * moisture
        self._target[_TEMPERATURE] = rng.normal(1.6, 0.3)
        self._target[_HUMIDITY] = moisture

    def flush(self, at_once: bool = False) -> None:
        self._target = np.zeros(13)
        self._lags = self._lags * (not at_once)

    def read(self, frames: int) -> np.ndarray:
        """The next readings: (frames, 13)."""
        ahead = np.arange(1, frames + 1)[:, None] / self._rate_hz
        constants = _RISE_SECONDS * np.array([[1], [_SLOW_FACTOR]])
        if not self._target.any():
            constants = constants * _RECOVERY_FACTOR
        lags = self._target + (self._lags - self._target) * np.exp(-ahead[:, None] / constants)
        response = (1 - _SLOW_SHARE) * lags[:, 0] + _SLOW_SHARE * lags[:, 1]
        # The drift wanders rather than runs away, however long the array is left on.
        drift = self._drift * 600 * np.sin((self._seconds + ahead) / 600)
        self._lags, self._seconds = lags[-1], self._seconds + ahead[-1, 0]
        readings = self._level + response + drift + self._rng.normal(0, _NOISE, (frames, 13))
        low, high = np.array([(sensor.low, sensor.high) for sensor in self.profile.sensors]).T
        return np.clip(readings, low, high).round(_DECIMALS)


def simulate_recording(
    rng: np.random.Generator, diseased: bool | None, effect: float = 1.0
) -> Recording:
    """A whole test of one person, on a day of its own. With None, of blank air."""
    array = SensorArray(rng, effect)
    profile = array.profile
    counts = [round(profile.seconds(phase) * profile.rate_hz) for phase in Phase]
    baseline = array.read(counts[Phase.BASELINE])
    if diseased is not None:
        array.inhale(diseased)
    sample = array.read(counts[Phase.SAMPLE])
    array.flush()
    values = np.concatenate([baseline, sample, array.read(counts[Phase.PURGE])])
    time = np.round(np.arange(len(values)) / profile.rate_hz, TIME_DECIMALS)
    phase = np.repeat(np.arange(len(Phase), dtype=np.int8), counts)
    return Recording(profile.sensors, values, time, phase, array.origin, profile)
