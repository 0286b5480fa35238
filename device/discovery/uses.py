"""Proposes what each field of a frame is, and from that a profile."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from device.discovery.cycle import HOUSEKEEPING
from device.discovery.pattern import Proposal
from device.discovery.series import is_counter, tells_seconds, ticks_per_second
from device.profile import Sensor
from device.wire import Kind, Wire

USUAL_TIMES = {
    "baseline_seconds": 20,
    "sample_seconds": 90,
    "purge_seconds": 60,
    "warm_up_seconds": 300,
}
_TIME = re.compile(r"time|^sec|millis|^ms$|时间", re.IGNORECASE)
_HUMIDITY = re.compile(r"humi?d?|^r?h\b|湿度|% ?rh", re.IGNORECASE)
_TEMPERATURE = re.compile(r"temp|(^|\.)t\b|温度|°[cf]|℃", re.IGNORECASE)


class Use(StrEnum):
    GAS = "gas"
    TEMPERATURE = "temperature"
    HUMIDITY = "humidity"
    CLOCK = "clock"
    UNUSED = "unused"


CLIMATE_UNITS = {Use.TEMPERATURE: "°C", Use.HUMIDITY: "% RH"}


def use_of(sensor: Sensor) -> Use:
    """Going by its name and its unit."""
    if _HUMIDITY.search(words := f"{sensor.name} {sensor.unit}"):
        return Use.HUMIDITY
    return Use.TEMPERATURE if _TEMPERATURE.search(words) else Use.GAS


@dataclass(frozen=True)
class Uses:
    """The fields that are neither sensors nor the clock are not used."""

    sensors: tuple[Sensor, ...]
    clock: str = ""
    clock_hz: int | None = None
    """None where the clock counts frames."""


def propose_uses(proposal: Proposal, frames: np.ndarray, rate_hz: float | None) -> Uses:
    """`frames` holds the latest ones, (frames, fields); there may be none."""
    sensors: list[Sensor] = []
    clocks: list[tuple[str, int | None]] = []
    for field, column in zip(proposal.wire.fields, frames.T, strict=True):
        is_time = bool(_TIME.search(field))
        if field and is_counter(column):
            # Whole seconds at about 1 Hz look like a counter, and would show gaps that are none.
            clocks += [(field, None)] * (not is_time)
        elif field and rate_hz and (ticks := ticks_per_second(column, rate_hz)):
            clocks.append((field, ticks))
        elif not (
            not field
            or is_time
            or field in proposal.asides
            or HOUSEKEEPING.search(field)
            or (rate_hz and tells_seconds(column, rate_hz))
        ):
            sensors.append(_sensor(field, proposal.units.get(field, ""), len(sensors) + 1))
    return Uses(tuple(sensors), *clocks[0] if clocks else ())


def _sensor(field: str, unit: str, number: int) -> Sensor:
    name = f"Sensor {number}" if field.isdecimal() else field
    use = use_of(Sensor(name, unit))
    return Sensor(name, unit or CLIMATE_UNITS.get(use, ""), climate=use is not Use.GAS, field=field)


def clock_modulus(wire: Wire) -> int | None:
    """Where a whole number of fixed width wraps."""
    if not wire.clock or wire.kind not in (Kind.BINARY, Kind.MODBUS):
        return None
    value_type = wire.value_types[wire.fields.index(wire.clock)]
    return None if value_type[0] == "f" else 2 ** int(value_type[1:])


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def rounded_rate(rate: float) -> float:
    """Firmware keeps round rates, or round periods."""
    near = [each for n in (1, 2) for each in (_rounded(rate, n), 1 / _rounded(1 / rate, n))]
    return next(
        (round(each, 4) for each in near if abs(each / rate - 1) < 0.015), _rounded(rate, 3)
    )
