"""Each wire format, in both directions: the link reads with it, and the simulator writes."""

__lazy_modules__ = ["device.formats.modbus"]

from device.formats.binary import Binary
from device.formats.codec import Codec
from device.formats.json_lines import JsonLines
from device.formats.modbus import Modbus
from device.formats.text import Text
from device.wire import Kind, Wire


def codec_for(wire: Wire) -> Codec:
    if wire.kind is Kind.MODBUS:
        return Modbus(wire)
    return {Kind.TEXT: Text, Kind.JSON: JsonLines, Kind.BINARY: Binary}[wire.kind](wire)  # type: ignore[abstract]
