"""An instrument's frame format and its commands: two parts of a profile."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from device.messages import Message

MAX_FIELDS = 256
FRAME_NUMBER = "#"
SLOT = "{}"
_MOST_PATTERN_CHARACTERS = 20_000
_TYPE = re.compile(r"(?:(\d{1,3})[*x×])?([ui](?:8|16|24|32)|f32|f64)")
_MODBUS_WRITE = re.compile(r"(write|registers|coils?)\s+(\d+)\s*=\s*(\d+(?:\s*,\s*\d+)*)")
_MOST_WRITTEN = 123  # registers in one request, by the protocol
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|.?)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}


class Kind(StrEnum):
    TEXT = "text"
    JSON = "json"
    BINARY = "binary"
    MODBUS = "modbus"


class Checksum(StrEnum):
    NONE = "none"
    SUM = "sum8"
    XOR = "xor8"
    CRC = "crc16"


@dataclass(frozen=True)
class Wire:
    kind: Kind = Kind.TEXT
    fields: tuple[str, ...] = ()
    """The names of a frame's values, in order. Empty for a counter and then the sensors."""
    clock: str = FRAME_NUMBER
    """The field that counts frames or tells the time. Empty if there is none."""
    pattern: str = ""
    """Of text: a phrase on each line, with {} for each field. Empty for values between commas."""
    frame_mark: str = ""
    """For text without line ends: the sign that ends a frame, or the word that begins one."""
    types: str = ""
    """Of binary values or registers, such as `u8 13*i16`."""
    big_endian: bool = True
    """For Modbus, the order of the two registers of a longer value."""
    header: str = ""
    tail: str = ""
    checksum: Checksum = Checksum.NONE
    checksum_covers_header: bool = False
    device: int = 1
    function: int = 3
    register: int = 0

    def __post_init__(self) -> None:
        named = [name for name in self.fields if name]
        if len(self.fields) > MAX_FIELDS or len(set(named)) < len(named):
            raise ValueError(Message("profile.bad_fields", most=MAX_FIELDS))
        if self.pattern and not 0 < self.pattern.count(SLOT) == len(self.fields):
            raise ValueError(Message("profile.pattern_slots"))
        if len(self.pattern + self.frame_mark) > _MOST_PATTERN_CHARACTERS:
            raise ValueError(Message("profile.pattern_too_long"))
        if self.kind is Kind.BINARY and not 0 < len(from_hex(self.header)) <= 8:
            raise ValueError(Message("profile.bad_header"))
        from_hex(self.tail)
        if self.kind in (Kind.BINARY, Kind.MODBUS) and len(self.value_types) != len(self.fields):
            raise ValueError(Message("profile.types_count"))
        if self.kind is Kind.MODBUS:
            sizes = [size_of(name) for name in self.value_types]
            if any(size % 2 for size in sizes):
                raise ValueError(Message("profile.register_types"))
            last = self.register + sum(sizes) // 2
            if not (
                1 <= self.device <= 247
                and self.function in (3, 4)
                and 0 <= self.register < last <= 2**16
            ):
                raise ValueError(Message("profile.bad_modbus"))

    @property
    def phrases(self) -> list[str]:
        pattern = self.pattern or ",".join([SLOT] * len(self.fields))
        return [phrase.strip() for phrase in pattern.split("\n")]

    @property
    def value_types(self) -> list[str]:
        return read_types(self.types)


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A name that comes again, in any case, gets a number. Empty ones stay."""
    taken: dict[str, int] = {}
    result = []
    for name in names:
        free = name
        while name and free.casefold() in taken:
            taken[name.casefold()] += 1
            free = f"{name} ({taken[name.casefold()]})"
        taken[free.casefold()] = 1
        result.append(free)
    return tuple(result)


def read_types(text: str) -> list[str]:
    types: list[str] = []
    for word in text.lower().replace(",", " ").split():
        if not (match := _TYPE.fullmatch(word)) or len(types) > MAX_FIELDS:
            raise ValueError(Message("profile.bad_type", word=word))
        types += [match[2]] * int(match[1] or 1)
    return types


def size_of(value_type: str) -> int:
    return int(value_type[1:]) // 8


def from_hex(text: str) -> bytes:
    try:
        return bytes.fromhex(text.lower().replace("0x", "").replace(",", " "))
    except ValueError:
        raise ValueError(Message("profile.bad_hex", text=text)) from None


class ModbusWrite(NamedTuple):
    function: int
    address: int
    values: list[int]


def modbus_write(command: str) -> ModbusWrite | None:
    """What a command such as `write 10=1` or `coils 0=1,0` asks for."""
    if not (match := _MODBUS_WRITE.fullmatch(command.strip())):
        return None
    word, address, values = match[1], int(match[2]), list(map(int, match[3].split(",")))
    is_coil = word.startswith("coil")
    highest = 1 if is_coil else 2**16 - 1
    if address + len(values) > 2**16 or max(values) > highest or len(values) > _MOST_WRITTEN:
        raise ValueError(Message("profile.number_too_high", command=command[:20]))
    single, multiple = (5, 15) if is_coil else (6, 16)
    return ModbusWrite(multiple if word.endswith("s") or values[1:] else single, address, values)


def command_bytes(command: str) -> bytes:
    """Text with escapes such as \\n and \\x55, or `hex` and bytes."""

    def unescape(match: re.Match[str]) -> str:
        if len(match[1]) < 3 and match[1] not in _ESCAPED:
            raise ValueError(Message("profile.bad_escape", command=command))
        return _ESCAPED.get(match[1]) or chr(int(match[1][1:], 16))

    if command.startswith("hex "):
        return from_hex(command[4:])
    try:
        return _ESCAPE.sub(unescape, command).encode("latin-1")
    except UnicodeEncodeError:
        raise ValueError(Message("profile.command_not_text", command=command)) from None


@dataclass(frozen=True)
class Commands:
    """An empty one is never sent. Without `sample`, the operator switches to the breath."""

    start: str = ""
    stop: str = ""
    poll: str = ""
    keep_alive: str = ""
    baseline: str = ""
    sample: str = ""
    purge: str = ""
    idle: str = ""
    keep_alive_seconds: float = 1.0
    confirmed: bool = False
    """The instrument answers `OK` to each line of the phases' commands and of `idle`."""

    def __post_init__(self) -> None:
        for command in self.texts.values():
            if len(command_bytes(command)) > 1000:
                raise ValueError(Message("profile.command_too_long", command=command[:20]))
            for part in command.split(";"):
                modbus_write(part)
        if not 0.05 <= self.keep_alive_seconds <= 3600:
            raise ValueError(Message("profile.bad_keep_alive"))

    @property
    def texts(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in COMMAND_NAMES}


COMMAND_NAMES = ("start", "stop", "poll", "keep_alive", "baseline", "sample", "purge", "idle")
OWN_COMMANDS = Commands(
    stop=r"STOP\n", baseline=r"BASELINE\n", sample=r"SAMPLE\n", purge=r"PURGE\n", idle=r"STOP\n",
    confirmed=True,
)  # fmt: skip
