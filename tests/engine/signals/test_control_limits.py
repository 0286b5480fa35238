import numpy as np

from engine.signals.control_limits import control_limits, is_outside


def test_a_stable_sensor_raises_false_alarms_as_rarely_as_three_sigma_would():
    series = np.random.default_rng(0).normal(size=(400, 12))
    alarms = [is_outside(values, control_limits(values))[5:] for values in series]
    assert 0 < np.mean(alarms) < 0.007
