"""Lists and opens serial ports. None is opened unless the user has chosen it."""

import errno
import re
import time
from typing import Any

import serial

from device.errors import UserError
from device.messages import Message
from device.profile import PortSettings

_RECEIVE_BUFFER_BYTES = 1 << 20
_WINDOWS_IN_USE = (5, 32)  # access denied, sharing violation
_WINDOWS_NOT_FUNCTIONING = 31
_DRAIN_SECONDS = 2.0
_ADAPTER_SECONDS = 0.05  # a USB adapter has a buffer of its own, of which the driver knows nothing

Identity = tuple[int, int, str | None]
"""A USB device's maker, product and serial number."""


def _listed() -> list[Any]:
    try:
        from serial.tools.list_ports import comports
    except ImportError, AttributeError:  # Wine lacks a call that it binds on import
        return []
    return sorted(comports())


def available_ports() -> list[tuple[str, str]]:
    """(name, description) of each serial port."""
    return [(port.device, port.description) for port in _listed()]


def _identities() -> dict[str, Identity]:
    return {p.device: (p.vid, p.pid, p.serial_number) for p in _listed() if p.vid is not None}


def identity_of(name: str) -> Identity | None:
    return _identities().get(name)


def find_again(name: str, identity: Identity | None) -> str | None:
    """A device may return under another name, and another device may have taken its own."""
    if identity is None:
        return name
    matches = [port for port, found in _identities().items() if found == identity]
    if name in matches:
        return name
    # Without a serial number, another instrument's adapter would look the same.
    return matches[0] if len(matches) == 1 and identity[2] else None


def open_port(name: str, settings: PortSettings) -> serial.Serial:
    try:
        port = serial.serial_for_url(
            name,
            settings.baud,
            parity=settings.parity[0].upper(),
            stopbits=settings.stop_bits,
            timeout=0,
            write_timeout=2,
            exclusive=True,
            do_not_open=True,
        )
        port.dtr, port.rts = settings.dtr, settings.rts  # set later, they would already have risen
        port.open()
    except (OSError, ValueError) as error:
        raise UserError(_why_not_opened(name, error)) from error
    if hasattr(port, "set_buffer_size"):  # Windows' own 4 kB overrun at high rates
        port.set_buffer_size(rx_size=_RECEIVE_BUFFER_BYTES)
    return port


def _why_not_opened(name: str, error: Exception) -> str:
    # pyserial gives Windows' code only within its message, and Python has one class for 5 and 31.
    code = int(found[1]) if (found := re.search(r", None, (\d+)\)", str(error))) else None
    if code in _WINDOWS_IN_USE or getattr(error, "errno", None) in (errno.EBUSY, errno.EAGAIN):
        return Message("link.port_in_use", port=name)
    if code == _WINDOWS_NOT_FUNCTIONING:
        return Message("link.port_not_functioning", port=name)
    cause = getattr(error.__context__, "strerror", None) or error
    return Message("link.port_unopened", port=name, cause=cause)


def set_baud(port: serial.Serial, baud: int) -> bool:
    """False if the driver refuses that rate. The port then keeps the one that it had."""
    if (before := port.baudrate) != baud:
        try:
            port.baudrate = baud
        except Exception:  # each platform has its own, and termios.error is no OSError
            port.baudrate = before
            return False
        port.reset_input_buffer()
    return True


def drain(port: serial.Serial) -> None:
    """Closing would drop what is not yet sent. The port's own `flush` may wait for ever."""
    deadline = time.monotonic() + _DRAIN_SECONDS
    while getattr(port, "out_waiting", 0) and time.monotonic() < deadline:
        time.sleep(0.002)
    time.sleep(_ADAPTER_SECONDS)
