"""Raw readings as they are stored. An imported recording has no profile, and names its sensors."""

from dataclasses import asdict
from typing import Any

from device.messages import Message
from device.profile import Profile, Sensor
from device.recording import Origin, Recording
from engine.base.archive import Format

_FORMAT = Format("recording", 2)


def pack_recording(recording: Recording) -> bytes:
    arrays = {"time": recording.time, "phase": recording.phase, "values": recording.values}
    sensors = {} if recording.profile else {"sensors": list(map(asdict, recording.sensors))}
    return _FORMAT.pack(sensors, {name: a for name, a in arrays.items() if a is not None})


def unpack_recording(
    content: bytes, stored_profile: Any, origin: str, interruption: str | None
) -> Recording:
    _, description, arrays = _FORMAT.unpack(content, Message("records.this_recording"))
    profile = Profile.from_dict(stored_profile) if stored_profile else None
    sensors = profile.sensors if profile else tuple(Sensor(**s) for s in description["sensors"])
    return Recording(
        sensors, arrays["values"], arrays.get("time"), arrays.get("phase"),
        Origin(origin), profile, interruption,
    )  # fmt: skip
