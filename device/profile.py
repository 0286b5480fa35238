"""An instrument: its sensors, its rate, how it speaks, and how long each phase of a test lasts."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from dataclasses import fields as fields_of
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import resources
from device.errors import UserError
from device.messages import Message
from device.wire import FRAME_NUMBER, OWN_COMMANDS, SLOT, Checksum, Commands, Kind, Wire

FORMAT = 3
MAX_SENSORS = 128
MAX_PHASE_SECONDS = 6 * 3600
MAX_READINGS = 50_000_000
PARITIES = ("none", "even", "odd")
_MOST_BYTES = 2**20


class Phase(IntEnum):
    BASELINE = 0
    SAMPLE = 1
    PURGE = 2

    @property
    def prompt(self) -> str:
        return Message(f"profile.prompt.{self.name.lower()}")

    @property
    def title(self) -> str:
        return Message(f"profile.phase.{self.name.lower()}")


@dataclass(frozen=True)
class Sensor:
    name: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    climate: bool = False
    """Temperature or humidity: it has its own scale, and may rightly stay flat."""
    field: str = ""
    """Of the frame; empty where that has the sensor's name."""
    scale: float = 1.0
    offset: float = 0.0
    """A reading is the field times `scale`, plus this."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(Message("profile.sensor_nameless"))
        if not all(isinstance(limit, int | float | None) for limit in (self.low, self.high)):
            raise ValueError(Message("profile.range_not_numbers", sensor=self.name))
        if self.low is not None and self.high is not None and not self.low < self.high:
            raise ValueError(Message("profile.range_reversed", sensor=self.name))
        if not (self.scale and math.isfinite(self.scale) and math.isfinite(self.offset)):
            raise ValueError(Message("profile.bad_scale", sensor=self.name))

    @property
    def limits(self) -> tuple[float, float]:
        """Where it saturates; infinite where that is not known."""
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )


@dataclass(frozen=True)
class PortSettings:
    baud: int = 115200
    parity: str = "none"
    stop_bits: int = 1
    dtr: bool = True
    rts: bool = True
    """Many boards restart when these two lines are raised, and others are silent without them."""

    def __post_init__(self) -> None:
        if self.parity not in PARITIES or not 50 <= self.baud <= 12_000_000:
            raise ValueError(Message("profile.bad_parity_or_baud"))
        if self.stop_bits not in (1, 2) or not {self.dtr, self.rts} <= {True, False}:
            raise ValueError(Message("profile.bad_stop_bits_or_lines"))


@dataclass(frozen=True)
class Profile:
    name: str
    sensors: tuple[Sensor, ...]
    rate_hz: float
    baseline_seconds: float
    sample_seconds: float
    purge_seconds: float
    port: PortSettings = PortSettings()
    boot_seconds: float = 0
    """How long it may stay silent after the port is opened."""
    clock_hz: float | None = None
    """Ticks a second of the wire's clock: 1000 for millis(), or None where it counts frames."""
    clock_modulus: int | None = None
    warm_up_seconds: float = 0
    steady_seconds: float = 10
    steady_percent: float = 1
    """A test may start once no sensor has moved by more than this, for that long."""
    wire: Wire = Wire()  # noqa: RUF009 - it is frozen
    commands: Commands = OWN_COMMANDS

    def __post_init__(self) -> None:
        if not 1 <= len(self.sensors) <= MAX_SENSORS:
            raise ValueError(Message("profile.sensor_count", most=MAX_SENSORS))
        if len({sensor.name.casefold() for sensor in self.sensors}) < len(self.sensors):
            raise ValueError(Message("profile.sensor_twice"))
        if not isinstance(self.name, str) or not 0 < len(self.name.strip()) <= 100:
            raise ValueError(Message("profile.bad_name"))
        if not 0.01 <= self.rate_hz <= 2000 or not (self.clock_hz is None or self.clock_hz > 0):
            raise ValueError(Message("profile.bad_rate"))
        if (self.clock_modulus or math.inf) < 4 * (self.clock_hz or self.rate_hz) / self.rate_hz:
            raise ValueError(Message("profile.modulus_too_small"))
        if not (
            0 <= self.warm_up_seconds <= 86400
            and 0 <= self.boot_seconds <= 86400
            and 0 <= self.steady_seconds <= 600
            and self.steady_percent > 0
        ):
            raise ValueError(Message("profile.bad_warm_up"))
        wanted = [sensor.field or sensor.name for sensor in self.sensors]
        if lacking := {*wanted, *filter(None, [self.wire.clock])} - set(self.full_wire.fields):
            raise ValueError(Message("profile.field_lacking", field=min(lacking)))
        if self.commands.confirmed and self.wire.kind in (Kind.BINARY, Kind.MODBUS):
            raise ValueError(Message("profile.confirmed_needs_text"))
        lengths = [self.seconds(phase) for phase in Phase]
        if not self.sample_seconds or not all(0 <= s <= MAX_PHASE_SECONDS for s in lengths):
            raise ValueError(Message("profile.bad_phases", most=MAX_PHASE_SECONDS))
        if self.test_seconds * self.rate_hz * len(self.sensors) > MAX_READINGS:
            raise ValueError(Message("profile.too_many_readings", most=MAX_READINGS))

    @cached_property
    def full_wire(self) -> Wire:
        fields = self.wire.fields or _usual_fields(self.wire.clock, self.sensors)
        return replace(self.wire, fields=fields)

    @property
    def test_seconds(self) -> float:
        return sum(map(self.seconds, Phase))

    @property
    def monitor_seconds(self) -> float:
        """How far back the readings between tests are kept."""
        return max(30, self.steady_seconds, 12 / self.rate_hz)

    def command_for(self, phase: Phase) -> str:
        return (self.commands.baseline, self.commands.sample, self.commands.purge)[phase]

    def seconds(self, phase: Phase) -> float:
        return (self.baseline_seconds, self.sample_seconds, self.purge_seconds)[phase]

    @property
    def phases(self) -> list[Phase]:
        return [phase for phase in Phase if self.seconds(phase) > 0]

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        return {"format": FORMAT, "name": stored.pop("name"), **stored.pop("port"), **stored}

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """Raises ValueError for anything that is not a profile of a known format."""
        try:
            fields = dict(stored)
            if (version := fields.pop("format", None)) not in range(1, FORMAT + 1):
                raise ValueError(Message("profile.unknown_format", newest=FORMAT))
            fields["sensors"] = tuple(Sensor(**sensor) for sensor in fields.get("sensors", ()))
            of_port = [each.name for each in fields_of(PortSettings) if each.name in fields]
            fields["port"] = PortSettings(**{name: fields.pop(name) for name in of_port})
            if "commands" in fields:
                fields["commands"] = Commands(**fields["commands"])
            wire = dict(fields.get("wire", {}))
            if version < 3:
                wire = _with_pattern(wire, fields["sensors"])
            for name, kind in (("kind", Kind), ("checksum", Checksum), ("fields", tuple)):
                wire |= {name: kind(wire[name])} if name in wire else {}
            fields["wire"] = Wire(**wire)
            return cls(**fields)
        except (TypeError, AttributeError) as error:
            raise ValueError(str(error).rpartition("__init__() ")[2]) from error


def _with_pattern(wire: dict[str, Any], sensors: tuple[Sensor, ...]) -> dict[str, Any]:
    """A wire of format 1 or 2, where text was either delimited or labelled."""
    kind, separator = wire.get("kind", "delimited"), wire.pop("separator", ",")
    prefix = wire.pop("prefix", "")
    names = wire.get("fields") or _usual_fields(wire.get("clock", FRAME_NUMBER), sensors)
    if kind == "labelled":
        wire |= {"fields": names, "pattern": "\n".join(f"{name}: {SLOT}" for name in names)}
    elif kind == "delimited" and (prefix or separator != ","):
        wire |= {"fields": names, "pattern": prefix + separator.join([SLOT] * len(names))}
    return wire | {"kind": Kind.TEXT if kind in ("delimited", "labelled") else kind}


def _usual_fields(clock: str, sensors: tuple[Sensor, ...]) -> tuple[str, ...]:
    return (*[FRAME_NUMBER] * bool(clock), *(sensor.field or sensor.name for sensor in sensors))


def read_profile(path: Path) -> Profile:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(Message("profile.too_large"))
        return Profile.from_dict(json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise UserError(Message("profile.invalid", path=path, cause=error)) from error


def profile_paths(folder: Path | None = None) -> dict[str, Path]:
    """By the file's name. The lab's own hide those that are built in."""
    places = [resources.PROFILES, *filter(None, [folder])]
    return {path.stem: path for place in places for path in sorted(place.glob("*.json"))}


def file_stem(name: str) -> str:
    """For the file of a profile of this name."""
    return re.sub(r"[^\w-]+", "-", name.lower()).strip("-") or "profile"


def load_profile(name: str = "default", folder: Path | None = None) -> Profile:
    """The profile of that name in the lab's folder or built in, or the file at that path."""
    known = profile_paths(folder)
    for path in (known.get(name), Path(name), known.get(file_stem(name))):
        if path and path.is_file():
            return read_profile(path)
    raise UserError(Message("profile.not_found", name=name, known=", ".join(known)))


def profile_text(profile: Profile) -> str:
    """JSON with a line per setting and per sensor. Parts at their defaults are left out."""

    def brief(part: Any) -> str:
        chosen = {f.name: getattr(part, f.name) for f in fields_of(part)}
        usual = {f.name: f.default for f in fields_of(part)}
        return json.dumps({k: v for k, v in chosen.items() if v != usual[k]}, ensure_ascii=False)

    entries = {k: json.dumps(v, ensure_ascii=False) for k, v in profile.to_dict().items()}
    del entries["sensors"]
    entries |= {name: brief(getattr(profile, name)) for name in ("wire", "commands")}
    entries["sensors"] = "[\n    " + ",\n    ".join(map(brief, profile.sensors)) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in entries.items()) + "\n}\n"
