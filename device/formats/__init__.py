"""Each wire format, in both directions: the link reads with it, and the simulator writes."""

from device.formats.binary import Binary
from device.formats.codec import Codec
from device.formats.lines import Delimited, JsonLines, Labelled
from device.wire import Kind, Wire


def codec_for(wire: Wire) -> Codec:
    if wire.kind is Kind.MODBUS:
        from device.formats.modbus import Modbus  # its library would delay the window

        return Modbus(wire)
    kinds = {Kind.DELIMITED: Delimited, Kind.LABELLED: Labelled, Kind.JSON: JsonLines}
    return kinds[wire.kind](wire) if wire.kind in kinds else Binary(wire)  # type: ignore[abstract]
