"""The simulator's instrument in each style of firmware. They double as patterns for a profile."""

from dataclasses import replace

from device.profile import Profile
from device.wire import SLOT, Checksum, Commands, Kind, Wire

STYLES = ("own", "csv", "labelled", "key-value", "prefixed", "json", "binary", "modbus")
_VALVES = Commands(baseline=r"fan 1\n", sample=r"fan 2\n", purge=r"fan 3\n", idle=r"fan 0\n")
_OPCODES = Commands(
    start="b", stop="s", baseline="hex 55 AA 01 01 0D", sample="hex 55 AA 01 02 0D",
    purge="hex 55 AA 01 03 0D", idle="hex 55 AA 01 00 0D",
)  # fmt: skip
_WRITES = Commands(
    baseline="write 500=1", sample="write 500=2", purge="write 500=3", idle="write 500=0"
)


def _labelled(labels: list[str], joint: str, clock: str) -> Wire:
    pattern = "\n".join(label + joint + SLOT for label in labels)
    return Wire(fields=tuple(labels), clock=clock, pattern=pattern)


def in_style(profile: Profile, style: str) -> Profile:
    if style == "own":
        return profile
    count = len(profile.sensors)
    labels, places = ([f"{stem}{n}" for n in range(count)] for stem in ("A", "gas."))
    words = f"{count}*i16"
    wire, commands = {
        "csv": (Wire(fields=(*labels,), clock=""), Commands()),
        "labelled": (_labelled(labels, ": ", ""), replace(_VALVES, poll="?")),
        "key-value": (_labelled(["count", *labels], "=", "count"), _VALVES),
        "prefixed": (
            Wire(fields=(*labels,), clock="", pattern=";".join(["start", *[SLOT] * count])),
            _VALVES,
        ),
        "json": (Wire(Kind.JSON, ("ms", *places), "ms"), replace(_VALVES, keep_alive=r"ping\n")),
        "binary": (
            Wire(
                Kind.BINARY,
                ("n", *labels),
                "n",
                types=f"u8 {words}",
                header="AA 55",
                checksum=Checksum.SUM,
            ),
            _OPCODES,
        ),
        "modbus": (Wire(Kind.MODBUS, (*labels,), "", types=words), _WRITES),
    }[style]
    sensors = tuple(
        replace(
            sensor, field=field, scale=(0.01 if sensor.climate else 0.0002) if wire.types else 1
        )
        for sensor, field in zip(profile.sensors, wire.fields[bool(wire.clock) :], strict=True)
    )
    return replace(
        profile,
        name=f"Simulator, {style}",
        sensors=sensors,
        wire=wire,
        commands=commands,
        clock_hz=1000 if style == "json" else None,
        clock_modulus=256 if style == "binary" else None,
    )
