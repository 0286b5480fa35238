"""What an instrument measures, how fast, and how long each phase of a test lasts."""

import json
from dataclasses import asdict, dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

import resources
from device.errors import UserError

FORMAT = 1
MAX_SENSORS = 128
MAX_PHASE_SECONDS = 6 * 3600


class Phase(IntEnum):
    BASELINE = 0
    SAMPLE = 1
    PURGE = 2

    @property
    def prompt(self) -> str:
        return (
            "Keep the inlet on clean air, and have the breath bag ready.",
            "Connect the breath bag now, and keep it connected.",
            "Remove the bag. Clean air is flushing the sensors.",
        )[self]


@dataclass(frozen=True)
class Sensor:
    name: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    climate: bool = False
    """Temperature or humidity: it has its own scale, and may rightly stay flat."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError("each sensor needs a name")
        if not all(isinstance(limit, int | float | None) for limit in (self.low, self.high)):
            raise ValueError(f"low and high of {self.name} must be numbers")


@dataclass(frozen=True)
class Profile:
    name: str
    sensors: tuple[Sensor, ...]
    rate_hz: float
    clock_hz: float
    """Ticks per second of a frame's first field: `rate_hz` for a counter, 1000 for millis()."""
    clock_modulus: int
    baseline_seconds: float
    sample_seconds: float
    purge_seconds: float
    baud: int = 115200

    def __post_init__(self) -> None:
        if not 1 <= len(self.sensors) <= MAX_SENSORS:
            raise ValueError(f"it needs 1 to {MAX_SENSORS} sensors")
        if len({sensor.name.casefold() for sensor in self.sensors}) < len(self.sensors):
            raise ValueError("two sensors have the same name")
        if not 0.01 <= self.rate_hz <= 2000 or not self.clock_hz >= self.rate_hz:
            raise ValueError("rate_hz must be 0.01 to 2000, and clock_hz no lower")
        if self.clock_modulus < 4 * self.clock_hz / self.rate_hz:
            raise ValueError("clock_modulus is too small to tell a wrap from a restart")
        lengths = [self.seconds(phase) for phase in Phase]
        if not self.sample_seconds or not all(0 <= s <= MAX_PHASE_SECONDS for s in lengths):
            raise ValueError(f"phases last 0 to {MAX_PHASE_SECONDS} s, and the sample more than 0")

    def seconds(self, phase: Phase) -> float:
        return (self.baseline_seconds, self.sample_seconds, self.purge_seconds)[phase]

    @property
    def phases(self) -> list[Phase]:
        return [phase for phase in Phase if self.seconds(phase) > 0]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """Raises ValueError for anything that is not a profile of a known format."""
        try:
            fields = dict(stored)
            if fields.pop("format", None) != FORMAT:
                raise ValueError(f'this version reads "format": {FORMAT} only')
            sensors = tuple(Sensor(**sensor) for sensor in fields.pop("sensors", ()))
            return cls(sensors=sensors, **fields)
        except TypeError as error:
            raise ValueError(str(error).rpartition("__init__() ")[2]) from error


def load_profile(name: str = "default", folder: Path | None = None) -> Profile:
    """The profile of that name in the lab's folder or built in, or the file at that path."""
    folders = [folder, resources.PROFILES] if folder else [resources.PROFILES]
    for path in [*(place / f"{name}.json" for place in folders), Path(name)]:
        if path.is_file():
            try:
                return Profile.from_dict(json.loads(path.read_bytes()))
            except ValueError as error:
                raise UserError(f"{path} is not a valid instrument profile: {error}.") from error
    known = sorted({path.stem for place in folders for path in place.glob("*.json")})
    raise UserError(f"There is no profile '{name}'. Name a file, or one of: {', '.join(known)}.")
